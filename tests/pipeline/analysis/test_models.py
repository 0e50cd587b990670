import pytest

import scenewatch
from detectors.errors import ModelUnavailableError
from pipeline.analysis import models
from tests.footage import ColourDetector, write_clip


@pytest.fixture
def unavailable(monkeypatch):
    """The names that cannot be downloaded. Any other loads the colour detector."""
    names = {"yolo11n"}

    def load(_, name):
        if name in names:
            raise ModelUnavailableError(f"Cannot download {name}")
        return models.Model(name, name, ColourDetector(), 0.25)

    monkeypatch.setattr(models.Models, "_load", load)
    return names


@pytest.fixture
def clip(tmp_path):
    return write_clip(tmp_path / "a.mp4", seconds=0.4)


def test_a_new_run_on_files_falls_back_and_keeps_that_model(unavailable, clip, tmp_path, caplog):
    assert scenewatch.run(clip, out=tmp_path / "out").wait()["model"] == "facebook/detr-resnet-50"
    assert caplog.text.count("yolo11n cannot be downloaded") == 1
    unavailable.clear()
    assert scenewatch.run(clip, out=tmp_path / "out").wait()["model"] == "facebook/detr-resnet-50"


def test_a_named_model_a_camera_and_a_continued_run_never_fall_back(unavailable, clip, tmp_path):
    for source, options in ((clip, {"model": "yolo11n"}), ("rtsp://127.0.0.1:9/a", {})):
        with pytest.raises(ModelUnavailableError):
            scenewatch.run(source, out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()
    unavailable.clear()
    scenewatch.run(clip, out=tmp_path / "out").wait()
    unavailable.add("yolo11n")
    with pytest.raises(ModelUnavailableError):
        scenewatch.run(clip, out=tmp_path / "out")
