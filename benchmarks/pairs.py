"""Does each paper's change help? Trains the model and its baseline alike, and compares them on held-out data.

    python -m benchmarks.pairs [MODEL...] [--steps N] [--size PX] [--seeds N] [--out runs/pairs]

Both see the same batches for the same number of steps, and their last weights are scored, so validation
picks nothing. Repeating the command continues where it stopped.
"""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import supervision as sv
import torch

from detectors.datasets import Dataset
from detectors.errors import DetectorError
from detectors.evaluation.scoring import score
from detectors.loading import choose_runtime
from detectors.paper.catalogue import ARCHITECTURES
from detectors.paper.checkpoint import load_model
from detectors.training.hardware import fast_dtype, keep_freed_memory
from detectors.training.job import Job
from detectors.training.plan import make_plan
from detectors.training.run_folder import RunFolder
from detectors.training.start import train
from detectors.training.validation import predict

DATA_SETS = {
    "pam-yolo": "thermal_hit_uav",
    "yolov4-csatt": "construction_vehicles",
    "at-ffrcnn": "construction_vehicles",
    "yolo-mca": "xray_baggage",
    "yolov7-tiny-simam": "fog_dawn",
}
RESAMPLES = 100

Predictions = Sequence[sv.Detections]


def data_set_folder(model: str) -> Path:
    if model not in DATA_SETS:
        sys.exit(f"Unknown paper model {model!r}. Choose from: {', '.join(DATA_SETS)}.")
    folder = Path(os.environ.get("SCENEWATCH_DATA", "../shared")) / "datasets" / DATA_SETS[model]
    if not folder.is_dir():
        sys.exit(f"This needs the data set {folder}. Set SCENEWATCH_DATA.")
    return folder


def gain_interval(dataset: Dataset, baseline: list[Predictions], model: list[Predictions]) -> list[float]:
    """A 95% interval for the gain in AP50, from resampling the validation pictures and the seeds."""
    rng = np.random.default_rng(0)
    gains = []
    for _ in range(RESAMPLES):
        chosen = rng.integers(len(dataset.val), size=len(dataset.val))
        samples, seed = [dataset.val[index] for index in chosen], rng.integers(len(model))
        before, after = (
            score(samples, [runs[seed][index] for index in chosen], dataset.class_names).ap50
            for runs in (baseline, model)
        )
        gains.append(after - before)
    return np.quantile(gains, [0.025, 0.975]).round(3).tolist()


def compare(job: Job, seeds: int) -> dict[str, Any]:
    dataset = make_plan(job).dataset
    device = torch.device(choose_runtime("torch", job.device)[1])
    report: dict[str, Any] = {"data": job.data.name, "steps": job.steps, **job.settings}
    predictions: list[list[Predictions]] = []
    for name in (ARCHITECTURES[job.architecture].baseline, job.architecture):
        predictions.append([])
        for seed in range(seeds):
            out = job.out / f"{name}-seed{seed}"
            record = train(replace(job, architecture=name, out=out, seed=seed))
            if not record.finished:
                sys.exit(1)
            found = predict(load_model(RunFolder(out).last), dataset.val, device, fast_dtype(device))
            predictions[-1].append(found)
            scores = score(dataset.val, found, dataset.class_names)
            figures = {key: round(getattr(scores, key), 3) for key in ("ap50", "ap75", "ap")}
            by_class = {label: round(own.ap50, 3) for label, own in scores.classes.items()}
            report[out.name] = figures | {"class_ap50": by_class, "images": record.images}
    report["ap50_gain_interval"] = gain_interval(dataset, *predictions)
    return report


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "models", nargs="*", metavar="MODEL", help=f"of {', '.join(DATA_SETS)}; by default all"
    )
    parser.add_argument("--steps", type=int, help="by default the recipe's length")
    parser.add_argument("--size", type=int, help="by default the paper's")
    parser.add_argument("--batch", type=int, help="by default the recipe's")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--data", type=Path, help="another data set than the model's own")
    parser.add_argument("--out", type=Path, default=Path("runs/pairs"))
    arguments = parser.parse_args()
    keep_freed_memory()
    settings = {key: value for key in ("size", "batch") if (value := getattr(arguments, key))} | {
        "validations": 1
    }
    for model in arguments.models or DATA_SETS:
        data = arguments.data or data_set_folder(model)
        try:
            report = compare(
                Job(model, data, arguments.out, steps=arguments.steps, settings=settings), arguments.seeds
            )
        except DetectorError as error:
            sys.exit(str(error))
        (arguments.out / f"{model}.json").write_text(json.dumps(report, indent=2))
        print(json.dumps(report), flush=True)


if __name__ == "__main__":
    main()
