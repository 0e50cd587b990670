"""Compares `scenewatch eval` with published COCO figures, and with Ultralytics' `val` on the same model.

Run `python -m benchmarks.eval_agreement`. Exits with 1 if a figure is outside its tolerance.
"""

import contextlib
import io
import json
import math
import os
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import supervision as sv

from detectors.datasets import Dataset, load_dataset
from detectors.evaluation.scoring import score
from detectors.families.ultralytics_import import import_ultralytics
from pipeline.cli.evaluate import evaluate

DATA = Path(os.environ.get("SCENEWATCH_DATA", "../shared")).resolve()
PUBLISHED_TOLERANCE = 1e-6  # The figures are given to six places.
ULTRALYTICS_TOLERANCE = 0.02  # In AP.


class Comparison(NamedTuple):
    name: str
    ours: float
    theirs: float
    tolerance: float = math.inf
    """By default a figure is only shown."""


def our_scores(model: Path, data: Path, **options: Any) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        evaluate(str(model), data, out=Path(folder), **options)
        return json.loads(Path(folder, "scores.json").read_bytes())


def against_published(folder: Path) -> Iterator[Comparison]:
    expected = json.loads((folder / "expected.json").read_bytes())
    for case in ("voc100", "coco_sample"):
        scores = our_scores(folder / f"{case}_detections.json", folder / f"{case}_truth.json")
        ours = {"AP": scores["ap"], "AP50": scores["ap50"], "AP75": scores["ap75"]}
        ours |= {f"AP{size}": value for size, value in scores["sizes"].items()}
        ours |= {f"AR{kind}": value for kind, value in scores["average_recall"].items()}
        for figure, value in expected[case]["coco_metrics"].items():
            yield Comparison(f"{case} {figure}", ours[figure], value, PUBLISHED_TOLERANCE)


def against_ultralytics(model: Path, data: Path) -> Iterator[Comparison]:
    ultralytics = import_ultralytics()
    dataset = load_dataset(data)
    with tempfile.TemporaryDirectory() as scratch:
        # Ultralytics writes a cache beside the labels.
        copy = shutil.copytree(data, Path(scratch, "data"), copy_function=shutil.copyfile)
        for folder, _, _ in os.walk(copy):
            Path(folder).chmod(0o755)
        with (copy / "data.yaml").open("a", encoding="utf-8") as description:
            description.write("\ntrain: images/val\n")  # It insists on this key.
        validate = ultralytics.YOLO(model).val
        theirs = validate(data=copy / "data.yaml", project=scratch, plots=False, device="cpu", save_json=True)
        results = {"their val": _score_their_boxes(theirs.save_dir / "predictions.json", dataset)}
    predict = ultralytics.YOLO(model).predict
    predicted = (predict(sample.path, conf=0.001, device="cpu", verbose=False)[0] for sample in dataset.val)
    found = [sv.Detections.from_ultralytics(result) for result in predicted]
    results["their predict"] = vars(score(dataset.val, found, dataset.class_names))
    for runtime, precision in (("openvino", "auto"), ("torch", "f32")):
        scores = our_scores(model, data, runtime=runtime, precision=precision, device="cpu")
        results[scores["runtime"]] = scores
    for name, scores in results.items():
        yield Comparison(f"{name} AP", scores["ap"], theirs.box.map, ULTRALYTICS_TOLERANCE)
        yield Comparison(f"{name} AP50", scores["ap50"], theirs.box.map50)


def _score_their_boxes(predictions: Path, dataset: Dataset) -> dict[str, Any]:
    """Our scorer on Ultralytics' own detections, which tells a gap in scoring from a gap in detecting."""
    rows = defaultdict(list)
    for box in json.loads(predictions.read_bytes()):
        rows[box["file_name"]].append([*box["bbox"], box["score"], box["category_id"] - 1])
    tables = (np.reshape(rows[sample.path.name], (-1, 6)) for sample in dataset.val)
    found = [
        sv.Detections(sv.xywh_to_xyxy(t[:, :4]), confidence=t[:, 4], class_id=t[:, 5].astype(int))
        for t in tables
    ]
    return vars(score(dataset.val, found, dataset.class_names))


def main() -> int:
    if not (DATA / "datasets").is_dir():
        print("Skipped: this needs the data sets. Set SCENEWATCH_DATA.")
        return 0
    rows = [
        *against_published(DATA / "datasets/voc100/crosscheck"),
        *against_ultralytics(DATA / "models/yolo11n.pt", DATA / "datasets/coco_val128"),
    ]
    missed = [row for row in rows if abs(row.ours - row.theirs) > row.tolerance]
    print(f"{'Figure':24}{'Ours':>10}{'Reference':>11}{'Gap':>11}")
    for row in rows:
        verdict = "  OUTSIDE TOLERANCE" * (row in missed)
        print(f"{row.name:24}{row.ours:10.6f}{row.theirs:11.6f}{row.ours - row.theirs:+11.6f}{verdict}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
