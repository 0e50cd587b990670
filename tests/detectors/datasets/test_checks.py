import numpy as np
import pytest
from PIL import ExifTags, Image

from detectors.datasets import DatasetError, load_dataset
from detectors.images import read_image
from tests.detectors.datasets.making import BOX, labels, picture, problems, voc, voc_object, write


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_boxes_drawn_before_exif_rotation_turn_with_the_picture(orientation, tmp_path):
    image, exif = Image.new("L", (200, 100)), Image.Exif()
    image.paste(255, BOX)
    exif[ExifTags.Base.Orientation] = orientation
    image.save(tmp_path / "a.png", exif=exif)
    [sample] = load_dataset(write(tmp_path, {"a.xml": voc()})).train
    rows, columns = np.nonzero(read_image(sample.path)[..., 0])
    assert (sample.width, sample.height) == (100, 200)
    assert sample.boxes[0] == pytest.approx([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])


def test_boxes_drawn_on_the_upright_picture_stay(tmp_path):
    picture(tmp_path / "a.jpg", (100, 200), orientation=6)
    assert labels(load_dataset(write(tmp_path, {"a.xml": voc()}))) == [[("truck", *BOX)]]


def test_boxes_follow_a_picture_that_was_shrunk(tmp_path, caplog):
    picture(tmp_path / "a.jpg", (100, 50))
    assert labels(load_dataset(write(tmp_path, {"a.xml": voc()}))) == [[("truck", 10, 5, 50, 30)]]
    assert "scaled to fit" in caplog.text


def test_another_shape_is_refused(tmp_path):
    picture(tmp_path / "a.jpg", (100, 200))
    [(_, _, message)] = problems(write(tmp_path, {"a.xml": voc()}))
    assert "is 100x200, but was labelled at 200x100" in message


def test_small_faults_are_mended_and_named(tmp_path, caplog):
    boxes = [BOX, BOX, [5, 5, 5, 9], [150, 50, 260, 90], [0, 0, 201, 101]]
    dataset = load_dataset(
        write(tmp_path, {"a.jpg": None, "a.xml": voc(*(voc_object(box=b) for b in boxes))})
    )
    assert [list(box[1:]) for box in labels(dataset)[0]] == [BOX, [150, 50, 200, 90], [0, 0, 200, 100]]
    assert [message.split("a.xml:")[1][0] for message in caplog.messages] == ["3", "4", "5"]


def test_bad_pictures_stop_the_load_unless_skipped(tmp_path, caplog):
    write(tmp_path, {f"{name}.xml": voc() for name in "abc"} | {"a.jpg": None, "c.jpg": "<html>"})
    write(tmp_path, {"b.jpg": (tmp_path / "a.jpg").read_bytes()[:-100]})
    with pytest.raises(DatasetError, match=r"2 problems.*\n.*b\.jpg: .*damaged.*\n.*c\.jpg: not a picture"):
        load_dataset(tmp_path)
    assert [sample.path.name for sample in load_dataset(tmp_path, skip_bad=True).train] == ["a.jpg"]
    assert caplog.text.count("Left out") == 2


def test_only_the_splits_in_use_are_checked(tmp_path):
    write(tmp_path, {"train/a.jpg": "", "train/a.xml": voc(), "test/b.jpg": None, "test/b.xml": voc()})
    dataset = load_dataset(tmp_path, ["val", "test", "train"], first_split_only=True)
    assert (len(dataset.test), dataset.train) == (1, [])


def test_validating_on_training_pictures_is_mentioned(tmp_path, caplog):
    lists = {"ImageSets/Main/train.txt": "a\na\n", "ImageSets/Main/val.txt": "a\n"}
    dataset = load_dataset(write(tmp_path, {"a.jpg": None, "a.xml": voc()} | lists))
    assert (len(dataset.train), len(dataset.val)) == (1, 1)
    assert "also in train" in caplog.text
