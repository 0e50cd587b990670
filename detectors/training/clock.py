"""The time that a run has used, and how much of its allowance that is."""

from __future__ import annotations

import time
from collections.abc import Callable

SPARE_S = 2.0
"""For writing the last weights and leaving."""


class Clock:
    def __init__(
        self, minutes: float | None, started: float | None = None, now: Callable[[], float] = time.monotonic
    ) -> None:
        self._limit_s = minutes * 60 if minutes else None
        self._now = now
        self._started = now() if started is None else started
        self._checked = 0.0
        self.closing_s: float | None = None
        """How long the final validation will take, once one has been timed."""

    @property
    def elapsed(self) -> float:
        return self._now() - self._started

    def begin_training(self, earlier_s: float = 0.0) -> None:
        """`earlier_s` is what a resumed run had used before."""
        self._started -= earlier_s
        self._checked = self.elapsed

    def advance(self, share: float, closing_guess_s: float) -> float:
        """The share of the time for training that is used now, given the share at the last call.

        What is left of the schedule is spread over what is left of the time, so the share never falls when
        the estimate of the closing time changes.
        """
        if self._limit_s is None:
            return 0.0
        previous, self._checked = self._checked, self.elapsed
        closing = min(closing_guess_s, self._limit_s / 3) if self.closing_s is None else self.closing_s
        left, spent = self._limit_s - closing - SPARE_S - previous, self._checked - previous
        return 1.0 if left <= spent else share + (1 - share) * spent / left
