import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from detectors import images
from detectors.errors import DetectorError
from detectors.images import inspect_image, read_image


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (3, 2), (6, -1), (8, 1), (0, 0)])
def test_exif_rotation(suffix, orientation, turns, tmp_path):
    stored = np.zeros((32, 64, 3), np.uint8)
    stored[:16, :16, 0] = 255
    exif = Image.Exif()
    if orientation:
        exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(stored).save(path := tmp_path / f"né 1{suffix}", exif=exif)
    expected = np.rot90(stored, turns)[..., ::-1]
    shape = inspect_image(path)
    assert (shape.height, shape.width) == expected.shape[:2]
    assert cv2.absdiff(read_image(path), expected).mean() < 4


@pytest.mark.parametrize(
    ("mode", "colour", "suffix", "expected"),
    [
        ("L", 90, ".png", [90, 90, 90]),
        ("1", 1, ".png", [255, 255, 255]),
        ("P", (255, 0, 0), ".png", [0, 0, 255]),
        ("RGBA", (0, 0, 0, 0), ".png", [255, 255, 255]),
        ("LA", (0, 255), ".png", [0, 0, 0]),
        ("CMYK", (255, 0, 0, 0), ".tif", [255, 255, 0]),
    ],
)
def test_every_mode_becomes_bgr(mode, colour, suffix, expected, tmp_path):
    Image.new(mode, (4, 2), colour).save(path := tmp_path / f"a{suffix}")
    image = read_image(path)
    assert (image.shape, image.dtype, image[0, 0].tolist()) == ((2, 4, 3), np.uint8, expected)


@pytest.mark.parametrize(
    ("suffix", "dtype", "channels"),
    [
        (".png", np.uint16, 1),
        (".png", np.uint16, 3),
        (".tif", np.uint16, 1),
        (".tif", np.uint16, 3),
        (".tif", np.float32, 1),
        (".pgm", np.uint16, 1),
    ],
)
def test_thermal_range_is_stretched_despite_dead_pixels(suffix, dtype, channels, tmp_path):
    counts = np.full((40, 40, channels), 7400, dtype)
    counts[20:], counts[5:9, 5:9] = 7420, 7500
    counts[15, 30], counts[30, 30] = 0, 65535
    cv2.imwrite(str(path := tmp_path / f"a{suffix}"), counts)
    assert read_image(path)[[0, 39, 6], [0, 0, 6]].tolist() == [[0] * 3, [51] * 3, [255] * 3]


def test_a_flat_or_unknown_thermal_frame_is_black(tmp_path):
    cv2.imwrite(str(path := tmp_path / "a.tif"), np.array([[np.nan, 21.5]] * 2, np.float32))
    assert not read_image(path).any()


@pytest.mark.parametrize("read", [read_image, inspect_image])
def test_errors_name_the_cause(read, tmp_path, monkeypatch):
    Image.effect_noise((64, 64), 50).save(whole := tmp_path / "whole.jpg")
    (tmp_path / "cut.jpg").write_bytes(whole.read_bytes()[:1000])
    (tmp_path / "empty.jpg").touch()
    for name, cause in {
        "cut.jpg": "damaged",
        "empty.jpg": "not a picture",
        "gone.jpg": "No such file",
    }.items():
        with pytest.raises(DetectorError, match=f"{name}: .*{cause}"):
            read(tmp_path / name)
    monkeypatch.setattr(images, "MAX_MEGAPIXELS", 0.001)
    with pytest.raises(DetectorError, match="megapixels"):
        read(whole)


def test_reading_pictures_and_labels_needs_no_torch():
    code = "import sys, detectors.datasets; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_picture_within_our_limit_gets_no_warning_from_pillow(tmp_path, monkeypatch, recwarn):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 60)
    Image.new("RGB", (10, 10)).save(tmp_path / "a.png")
    assert read_image(tmp_path / "a.png").shape == (10, 10, 3) and not recwarn.list
