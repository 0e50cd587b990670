import json

import cv2
import numpy as np
import pytest
import typer
import yaml

from detectors.datasets import load_dataset
from detectors.errors import DetectorError, ModelUnavailableError
from detectors.images import read_image
from pipeline.cli.label import label
from pipeline.errors import UsageError
from tests.pipeline.labelling.scenes import GROUND, ColourDetector, scene, write_video


@pytest.fixture(autouse=True)
def clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("detectors.loading.load_detector", lambda *_, **__: ColourDetector())
    return write_video(
        tmp_path / "gate #1.mp4", [scene(("car", 6 * i, 20), ("truck", 280 - 4 * i, 100)) for i in range(40)]
    )


def test_footage_becomes_a_data_set_whose_boxes_are_on_the_objects(clip, tmp_path, capsys):
    label([str(clip)], frames=10)
    folder = (tmp_path / "runs/dataset").rename(tmp_path / "moved")
    dataset = load_dataset(folder)
    assert (len(dataset.train), len(dataset.val), dataset.model_labelled) == (8, 2, True)
    for sample in dataset.train + dataset.val:
        [truth] = ColourDetector().detect([read_image(sample.path)])
        order = np.argsort(sample.class_ids)
        assert [dataset.class_names[index] for index in sample.class_ids[order]] == ["car", "truck"]
        assert sample.boxes[order] == pytest.approx(truth.xyxy, abs=2)
    # CVAT would take any other key for a split.
    assert yaml.safe_load((folder / "data.yaml").read_bytes()).keys() == {"train", "val", "names"}
    assert len(json.loads((folder / "model-labelled.json").read_bytes())["frames"]) == 10
    assert read_image(folder / "preview.jpg").any()
    assert "model-labelled" in capsys.readouterr().out


def test_classes_and_repeatability(clip, tmp_path):
    for name in "ab":
        label([str(clip)], tmp_path / name, classes=" Truck,", frames=6)
    first, second = (
        {p.relative_to(tmp_path / n): p.read_bytes() for p in (tmp_path / n).rglob("*.*")} for n in "ab"
    )
    assert first == second
    dataset = load_dataset(tmp_path / "a")
    assert (dataset.class_names, {len(sample.boxes) for sample in dataset.train}) == (("truck",), {1})


def test_a_folder_of_stills_with_one_name_and_a_broken_file(tmp_path):
    for index in range(5):
        (folder := tmp_path / "stills" / str(index)).mkdir(parents=True)
        cv2.imwrite(str(folder / "snap.png"), scene(("car", 50 * index, 20)))
    label(["stills"], tmp_path / "stills/earlier")
    (tmp_path / "stills/broken.mp4").write_text("no video")
    with pytest.raises(typer.Exit) as stop:
        label(["stills"], tmp_path / "set")
    dataset = load_dataset(tmp_path / "set")
    assert (stop.value.exit_code, len(dataset.train), len(dataset.val)) == (1, 4, 1)
    assert "earlier" not in (tmp_path / "set/model-labelled.json").read_text()


@pytest.mark.parametrize(
    ("source", "classes", "words"),
    [
        ("gate #1.mp4", "blue", "no class 'blue'"),
        ("rtsp://127.0.0.1/camera", "", "Record the camera first"),
        ("missing.mp4", "", "unreadable or blank"),
        ("empty.mp4", "", "found no object"),
    ],
)
def test_refusals_leave_nothing(source, classes, words, tmp_path):
    write_video(tmp_path / "empty.mp4", [GROUND] * 3)
    with pytest.raises((UsageError, DetectorError), match=words):
        label([source], tmp_path / "set", classes=classes)
    assert {path.suffix for path in tmp_path.iterdir()} == {".mp4"}


def test_only_the_default_model_is_replaced_when_it_cannot_be_downloaded(clip, tmp_path, monkeypatch):
    def load(model, *_, **__):
        if model.startswith("yolo"):
            raise ModelUnavailableError(model)
        return ColourDetector()

    monkeypatch.setattr("detectors.loading.load_detector", load)
    with pytest.raises(ModelUnavailableError):
        label([str(clip)], tmp_path / "set", model="yolo11x")
    label([str(clip)], tmp_path / "set", frames=1)
    assert "detr" in json.loads((tmp_path / "set/model-labelled.json").read_bytes())["model"]


def test_classes_can_be_merged_under_a_new_name(clip, tmp_path):
    label([str(clip)], tmp_path / "set", classes="no", pairs=["car,truck=no"], frames=3)
    dataset = load_dataset(tmp_path / "set")
    assert (dataset.class_names, {len(sample.boxes) for sample in dataset.train}) == (("no",), {2})
