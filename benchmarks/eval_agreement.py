"""Compares `scenewatch eval` with published COCO figures, and with Ultralytics' `val` on the same model.

Run `python -m benchmarks.eval_agreement`. Exits with 1 if a figure is outside its tolerance.
"""

import contextlib
import io
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from detectors.families.ultralytics_import import import_ultralytics
from pipeline.cli.evaluate import evaluate

DATA = Path(os.environ.get("SCENEWATCH_DATA", "../shared")).resolve()
PUBLISHED_TOLERANCE = 1e-6  # The figures are given to six places.
ULTRALYTICS_TOLERANCE = 0.02


class Comparison(NamedTuple):
    name: str
    ours: float
    theirs: float
    tolerance: float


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
    with tempfile.TemporaryDirectory() as scratch:
        # Ultralytics writes a cache beside the labels.
        copy = shutil.copytree(data, Path(scratch, "data"), copy_function=shutil.copyfile)
        for folder, _, _ in os.walk(copy):
            Path(folder).chmod(0o755)
        with (copy / "data.yaml").open("a", encoding="utf-8") as description:
            description.write("\ntrain: images/val\n")  # It insists on this key.
        theirs = (
            ultralytics.YOLO(model)
            .val(data=copy / "data.yaml", project=scratch, plots=False, device="cpu")
            .box
        )
    for runtime, precision in (("openvino", "auto"), ("torch", "f32")):
        scores = our_scores(model, data, runtime=runtime, precision=precision, device="cpu")
        for figure, value in (("ap", theirs.map), ("ap50", theirs.map50), ("ap75", theirs.map75)):
            yield Comparison(
                f"{scores['runtime']} {figure.upper()}", scores[figure], value, ULTRALYTICS_TOLERANCE
            )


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
