"""Does each paper model learn? Trains it on twelve real pictures, and scores it on the same ones.

    python -m benchmarks.overfit [MODEL...]

Both steps are the commands that a user would run, with default settings. Fails under AP50 0.8.
"""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import yaml

from benchmarks.pairs import DATA_SETS, data_set_folder
from detectors.datasets import load_dataset
from detectors.training.record import Record

TARGET_AP50 = 0.8


def write_subset(source: Path, folder: Path, count: int) -> None:
    """A YOLO data set of labelled pictures from evenly spaced places in `source`, as both train and val."""
    dataset = load_dataset(source)
    labelled = [sample for sample in dataset.train if len(sample.boxes)]
    (folder / "images").mkdir(parents=True)
    (folder / "labels").mkdir()
    for index in np.linspace(0, len(labelled) - 1, count).astype(int):
        sample = labelled[index]
        boxes = sample.boxes[~sample.ignored] / ([sample.width, sample.height] * 2)
        lines = [
            f"{class_id} {(x1 + x2) / 2} {(y1 + y2) / 2} {x2 - x1} {y2 - y1}\n"
            for class_id, (x1, y1, x2, y2) in zip(sample.class_ids[~sample.ignored], boxes, strict=True)
        ]
        shutil.copyfile(sample.path, folder / "images" / sample.path.name)
        (folder / "labels" / f"{sample.path.stem}.txt").write_text("".join(lines))
    description = {"train": "images", "val": "images", "names": list(dataset.class_names)}
    (folder / "data.yaml").write_text(yaml.safe_dump(description))


def overfit(model: str, source: Path, minutes: float, folder: Path) -> bool:
    data, out, report = folder / "data", folder / "run", folder / "scores.json"
    write_subset(source, data, 12)
    for arguments in (
        ["train", model, "--data", data, "--out", out, "--size", 192, "--minutes", minutes],
        ["eval", out / "best.safetensors", "--data", data, "--json", report, "--out", folder / "eval"],
    ):
        command = [sys.executable, Path(__file__).parent.parent / "run.py", *arguments]
        subprocess.run(list(map(str, command)), check=True, stdout=sys.stderr)
    scores = json.loads(report.read_text())
    record = Record.model_validate_json((out / "training.json").read_bytes())
    print(
        f"{model} on {source.name}: AP50 {scores['ap50']:.3f}, AP {scores['ap']:.3f}, "
        f"{record.steps} steps in {record.seconds:.0f} s"
    )
    return scores["ap50"] >= TARGET_AP50


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "models", nargs="*", metavar="MODEL", help=f"of {', '.join(DATA_SETS)}; by default all"
    )
    parser.add_argument("--minutes", type=float, default=6)
    parser.add_argument("--data", type=Path, help="take the pictures from this set, not the model's own")
    arguments = parser.parse_args()
    passed = True
    for model in arguments.models or DATA_SETS:
        with tempfile.TemporaryDirectory() as folder:
            passed &= overfit(
                model, arguments.data or data_set_folder(model), arguments.minutes, Path(folder)
            )
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
