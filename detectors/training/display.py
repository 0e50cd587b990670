"""What a run shows while it trains: a progress bar on a terminal, and a line for each validation."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from detectors.training.schedule import Schedule


class Display:
    def __init__(self, quiet: bool) -> None:
        self._console = Console(stderr=True, quiet=quiet, highlight=False, markup=False, soft_wrap=True)
        columns = BarColumn(20), TaskProgressColumn(), TimeRemainingColumn(), TextColumn("{task.description}")
        shown = self._console.is_terminal and not quiet
        self._bar = Progress(
            *columns, console=self._console, transient=True, disable=not shown, refresh_per_second=2
        )
        self._task = self._bar.add_task("starting", total=1)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def say(self, message: str) -> None:
        self._console.print(message)

    def advance(self, schedule: Schedule, terms: Mapping[str, float]) -> None:
        losses = "  ".join(f"{name} {value:.3g}" for name, value in terms.items())
        self._bar.update(
            self._task, completed=schedule.progress, description=f"epoch {schedule.epoch:.1f}  {losses}"
        )
