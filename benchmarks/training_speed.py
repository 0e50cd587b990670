"""Training throughput against Ultralytics' trainer, on networks of about the same cost.

    python -m benchmarks.training_speed

Each trains for three epochs on the same pictures, with mosaic and all cores. The last two are timed.
"""

from __future__ import annotations

import os
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.overfit import write_subset
from benchmarks.pairs import data_set_folder
from detectors.families.ultralytics_import import import_ultralytics
from detectors.paper.cost import measure_cost
from detectors.training.batches import stream_batches
from detectors.training.hardware import keep_freed_memory
from detectors.training.job import Job
from detectors.training.learner import Learner
from detectors.training.plan import make_plan
from detectors.training.schedule import Schedule
from detectors.training.team import Team
from detectors.training.warm_start import starting_model

OURS, THEIRS = "yolo-mca", "yolo11s.yaml"
SIZE, BATCH, PICTURES, EPOCHS = 320, 16, 64, 3
THREADS = torch.get_num_threads()


def time_ours(data: Path, mixed_precision: bool) -> tuple[list[float], float]:
    """When each epoch ended, and the network's GFLOPs."""
    settings = {"size": SIZE, "batch": BATCH, "mixed_precision": mixed_precision}
    plan, team = make_plan(Job(OURS, data, data, epochs=EPOCHS, settings=settings)), Team(torch.device("cpu"))
    learner = Learner(starting_model(plan), plan, team)
    schedule = Schedule(plan.recipe, plan.steps_per_epoch, plan.max_steps)
    batches = stream_batches(plan, team, 0, strength_at=lambda _: 1.0)
    ends = []
    for _ in range(EPOCHS):
        for _ in range(PICTURES // BATCH):
            learner.step(batches, schedule)
            schedule.step += 1
        ends.append(time.perf_counter())
    return ends, measure_cost(plan.blueprint).gflops


def time_theirs(data: Path) -> tuple[list[float], float]:
    model = import_ultralytics().YOLO(THEIRS)
    ends: list[float] = []

    def use_all_cores(_: Any) -> None:
        torch.set_num_threads(THREADS)  # left alone, it spares one core

    model.add_callback("on_train_epoch_start", use_all_cores)
    model.add_callback("on_train_epoch_end", lambda _: ends.append(time.perf_counter()))
    trained: dict[str, torch.nn.Module] = {}
    model.add_callback("on_train_start", lambda trainer: trained.update(network=trainer.model))
    model.train(
        data=os.fspath(data / "data.yaml"),
        project=os.fspath(data / "runs"),
        imgsz=SIZE,
        batch=BATCH,
        epochs=EPOCHS,
        device="cpu",
        cache="ram",
        close_mosaic=0,
        pretrained=False,
        val=False,
        save=False,
        plots=False,
    )
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        trained["network"].eval()(torch.zeros(1, 3, SIZE, SIZE))
    return ends, counter.get_total_flops() / 1e9


def report(name: str, ends: list[float], gflops: float) -> None:
    rate = PICTURES * (EPOCHS - 1) / (ends[EPOCHS - 1] - ends[0])
    print(f"{name:36} {gflops:5.2f} GFLOPs  {rate:5.1f} pictures a second", flush=True)


def main() -> None:
    keep_freed_memory()  # helps both
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder)
        write_subset(data_set_folder(OURS), data, PICTURES)
        report(f"Scenewatch {OURS}", *time_ours(data, mixed_precision=True))
        report(f"Scenewatch {OURS}, float32", *time_ours(data, mixed_precision=False))
        report(f"Ultralytics {THEIRS}", *time_theirs(data))


if __name__ == "__main__":
    main()
