import json
from pathlib import Path

import cv2
import pytest

from benchmarks.eval_agreement import against_published
from detectors.errors import DetectorError
from detectors.images import read_image
from pipeline.cli.evaluate import Split, evaluate
from tests.detectors.datasets.making import coco, voc, voc_object, write
from tests.footage import HEIGHT, WIDTH
from tests.pipeline.labelling.scenes import ColourDetector, scene

CAR, TRUCK, ELSEWHERE = [10, 20, 40, 44], [100, 20, 130, 44], [200, 100, 230, 130]
RESULT = {"image_id": 1, "category_id": 8, "bbox": [20, 10, 80, 50], "score": 0.8}


@pytest.fixture(autouse=True)
def colour_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("detectors.loading.load_detector", lambda *_: ColourDetector())


def data_with(*objects):
    write(Path("data"), {"val/a.xml": voc(*objects, size=(WIDTH, HEIGHT))})
    cv2.imwrite("data/val/a.png", scene(("car", *CAR[:2]), ("truck", *TRUCK[:2])))
    return Path("data")


def scores_of(model, data, **options):
    evaluate(model, data, Path("new/scores.json"), **options)
    return json.loads(Path("new/scores.json").read_bytes())


def test_classes_are_scored_by_name(capsys):
    odd = r"[/b] $\frac$ 挖"
    data = data_with(voc_object("CAR", CAR), voc_object("Truck", ELSEWHERE), voc_object(odd, TRUCK))
    scores = scores_of("model", data)
    assert (scores["ap50"], scores["ap"], scores["unscored_classes"]) == (0.5, 0.5, [odd])
    assert {name: (own["ap50"], own["ap"]) for name, own in scores["classes"].items()} == {
        "CAR": (1, 1),
        "Truck": (0, 0),
    }
    assert {"true": "Truck", "detected": None, "count": 1} in scores["confusion"]

    assert scores_of("model", data, pairs=[f"truck={odd}"])["classes"][odd]["ap"] == 1
    assert f"  {odd}  " in capsys.readouterr().out
    for plot in ("precision_recall.png", "confusion_matrix.png"):
        assert read_image(Path("runs/eval-2", plot)).std() > 10
    assert json.loads(Path("runs/eval/scores.json").read_bytes()) == scores


def test_classes_can_be_merged_and_difficult_objects_counted():
    difficult = voc_object("vehicle", ELSEWHERE, "<difficult>1</difficult>")
    data = data_with(voc_object("vehicle", CAR), voc_object("vehicle", TRUCK), difficult)
    assert scores_of("model", data, pairs=["car,truck=vehicle"])["recall"] == 1
    assert scores_of("model", data, pairs=["car,truck=vehicle"], count_difficult=True)[
        "recall"
    ] == pytest.approx(2 / 3)


def test_a_results_file_needs_no_pictures():
    write(Path(), {"truth.json": coco(), "found.json": [RESULT, RESULT | {"score": 0.4}]})
    scores = scores_of("found.json", Path("truth.json"))
    assert (scores["ap"], scores["suggested_threshold"]) == (pytest.approx(1), 0.6)


@pytest.mark.parametrize(
    ("results", "options", "words"),
    [
        ([RESULT | {"image_id": 2}], {}, "detection 1: image_id 2"),
        ([RESULT, RESULT | {"category_id": 0}], {}, "detection 2: category_id 0"),
        ([{"bbox": []}], {}, "needs 'image_id'"),
        (coco(), {}, "not COCO results"),
        ([], {"json_file": Path("truth.json")}, "would be overwritten"),
        ([], {"out": Path()}, "would be overwritten"),
        ([], {"split": Split.test}, "only has train"),
    ],
)
def test_refusals_write_nothing(results, options, words):
    write(Path(), {"truth.json": coco(), "found.json": results})
    with pytest.raises(DetectorError, match=words):
        evaluate("found.json", Path("truth.json"), **options)
    assert {path.name: json.loads(path.read_bytes()) for path in Path().rglob("*.*")} == {
        "truth.json": coco(),
        "found.json": results,
    }


def test_published_coco_figures_are_reproduced(shared):
    rows = list(against_published(shared / "datasets/voc100/crosscheck"))
    assert len(rows) == 24
    assert [row.ours for row in rows] == pytest.approx([row.theirs for row in rows], abs=1e-6)
