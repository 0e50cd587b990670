"""Starts a training run. Settings and data are checked first, as torch takes seconds to import."""

import os

from detectors.loading import choose_runtime
from detectors.training.clock import Clock
from detectors.training.job import Job
from detectors.training.plan import make_plan
from detectors.training.recipe import resolve_settings
from detectors.training.record import Record


def train(job: Job, *, quiet: bool = False, started: float | None = None) -> Record:
    """Train, or continue the same job where it stopped. SIGINT and SIGTERM save the state and return.

    `started` is the `time.monotonic()` from which `job.minutes` counts; by default, now.
    """
    clock = Clock(job.minutes, started)
    resolve_settings(job, small_set=True)  # A misspelling need not wait for a large set to be read.
    choose_runtime("torch", job.device)
    processes = int(os.environ.get("WORLD_SIZE", "1")) if "RANK" in os.environ else 1  # Set by torchrun.
    plan = make_plan(job, processes)

    from detectors.training.loop import follow

    return follow(plan, processes, clock, quiet)
