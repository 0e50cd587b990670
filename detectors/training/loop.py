"""The training loop that all architectures share."""

from __future__ import annotations

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace

import torch

from detectors.errors import DetectorError
from detectors.paper.blueprint import as_anchors
from detectors.paper.checkpoint import load_model
from detectors.paper.tensor_file import read_tensors
from detectors.runtimes.torch_runtime import limit_threads
from detectors.training.batches import stream_batches
from detectors.training.clock import Clock
from detectors.training.display import Display
from detectors.training.keeper import RESUME_KEY, Keeper
from detectors.training.kept_classes import with_kept_labels
from detectors.training.learner import Learner
from detectors.training.plan import Plan
from detectors.training.record import Record
from detectors.training.run_folder import RunFolder
from detectors.training.schedule import Schedule
from detectors.training.team import Team, join_team
from detectors.training.warm_start import starting_model

_USABLE_AP50 = 0.1


def follow(plan: Plan, processes: int, clock: Clock, quiet: bool) -> Record:
    limit_threads()
    folder = RunFolder(plan.job.out)
    with (
        join_team(plan.job.device, processes) as team,
        folder.locked() if team.leads else nullcontext(),
        Display(quiet or not team.leads) as display,
    ):
        record = folder.open_record(plan.identity())
        if record.finished:
            display.say(f"This run is already finished. Its best weights are {folder.best}.")
            return record
        try:
            _run(plan, team, record, clock, display)
        except torch.OutOfMemoryError:
            raise DetectorError(
                f"{team.device} ran out of memory at batch {plan.batch} and size {plan.blueprint.size}. "
                "Lower --batch or --size."
            ) from None
        except OSError as error:
            raise DetectorError(
                f"Training stopped: {error}. Once that is mended, the same command continues the run."
            ) from None
        return record


def _run(plan: Plan, team: Team, record: Record, clock: Clock, display: Display) -> None:
    learner, schedule, earlier_s = _start_or_resume(plan, team)
    record.rewind(schedule.step)
    display.say(_introduction(plan, team, learner, schedule))
    keeper = Keeper(plan, record, learner, schedule, clock, display) if team.leads else None
    if plan.job.init and plan.recipe.keep_classes:
        plan = replace(plan, dataset=with_kept_labels(plan.dataset, load_model(plan.job.init), team.device))
    batches = stream_batches(plan, team, schedule.step, schedule.strength_at)
    clock.begin_training(earlier_s)
    stopping, quickest_step_s = 0.0, float("inf")
    with _stop_requests() as stop:
        while schedule.progress < 1 and not stopping:
            before = time.monotonic()
            terms = learner.step(batches, schedule)
            schedule.step += 1
            # Until one is timed, guess that validating a picture costs half as much as learning from it.
            quickest_step_s = min(quickest_step_s, time.monotonic() - before)
            guess_s = 1 + quickest_step_s / plan.images_per_step * team.size * len(plan.dataset.val) / 2
            time_share = clock.advance(schedule.time_share, guess_s) if team.leads else 0.0
            schedule.time_share, stopping = team.largest(time_share, stop.is_set())
            if keeper:
                keeper.after_step(terms)
        record.finished = not keeper and schedule.progress >= 1
        if keeper:
            display.say(_conclude(keeper, schedule, record, RunFolder(plan.job.out)))


def _start_or_resume(plan: Plan, team: Team) -> tuple[Learner, Schedule, float]:
    """The learner, its place in the schedule, and the seconds that it took to get there."""
    schedule = Schedule(plan.recipe, plan.steps_per_epoch, plan.max_steps)
    saved = RunFolder(plan.job.out).resume
    if not saved.exists():
        return Learner(starting_model(plan), plan, team), schedule, 0.0
    tensors, header = read_tensors(saved, RESUME_KEY)
    learner = Learner(starting_model(plan, as_anchors(header["anchors"])), plan, team)
    learner.restore(tensors)
    schedule.step, schedule.time_share = header["step"], header["time_share"]
    return learner, schedule, header["seconds"]


def _introduction(plan: Plan, team: Team, learner: Learner, schedule: Schedule) -> str:
    limits = [f"{plan.max_steps} steps"] if plan.max_steps else []
    limits += [f"{plan.job.minutes:g} min"] if plan.job.minutes else []
    devices = f"{team.size} x {team.device.type}" if team.size > 1 else str(team.device)
    action = f"Resuming from step {schedule.step}:" if schedule.step else "Training"
    dataset, blueprint = plan.dataset, plan.blueprint
    return (
        f"{action} {blueprint.architecture} at size {blueprint.size} for {' or '.join(limits)}. "
        f"Pictures: {len(dataset.train)}, and {len(dataset.val)} to validate. "
        f"Classes: {len(dataset.class_names)}. {plan.images_per_step} pictures a step, "
        f"{plan.recipe.optimiser}, {str(learner.dtype).removeprefix('torch.')} on {devices}."
    )


def _conclude(keeper: Keeper, schedule: Schedule, record: Record, folder: RunFolder) -> str:
    if schedule.progress < 1:
        keeper.save_state()
        return f"Stopped at step {schedule.step}. Repeat the command to continue."
    keeper.finish()
    assert record.best is not None
    result = f"Best AP50 {record.best.ap50:.3f}, AP {record.best.ap:.3f}: {folder.best}"
    if record.best.ap50 >= _USABLE_AP50:
        return result
    other = "" if schedule.recipe.pretrained else ", or train `site`, which starts from pretrained weights"
    return (
        f"{result}\nAfter {schedule.step} steps this model still finds almost nothing. "
        f"Train it further with --init {folder.best} and a new --out{other}."
    )


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Set by the first SIGINT or SIGTERM. A second Ctrl-C interrupts at once."""
    requested = threading.Event()

    def request(*_: object) -> None:
        requested.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    on_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()
    previous = {number: signal.signal(number, request) for number in numbers}
    try:
        yield requested
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
