"""Noticing, and saying, that a camera gets less analysis than it asks for."""

import logging

log = logging.getLogger(__name__)

_WINDOW_S = 10.0
_REMIND_S = 600.0
_POSTPONED_SHARE = 0.25
_WARM_AFTER = 2
"""The first detection waits for the model to be compiled, which says nothing about the load."""


class LoadMeter:
    def __init__(self, name: str) -> None:
        self.detections_per_s = 0.0
        self.overloaded = False
        self._name = name
        self._window: tuple[float, int, int, int] | None = None
        self._warned_s: float | None = None
        self._owes_all_clear = False
        self._warm = False

    def update(self, time_s: float, detected: int, postponed: int, dropped: int) -> None:
        """Takes running totals."""
        totals = time_s, detected, postponed, dropped
        if detected == _WARM_AFTER and not self._warm:
            self._window, self._warm = None, True
        self._window = before = self._window or totals
        if time_s - before[0] < _WINDOW_S:
            return
        self._window = totals
        detected, postponed, dropped = detected - before[1], postponed - before[2], dropped - before[3]
        self.detections_per_s = round(detected / (time_s - before[0]), 1)
        self.overloaded = dropped > 0 or postponed > max(3, _POSTPONED_SHARE * detected)
        if self.overloaded and (self._warned_s is None or time_s - self._warned_s >= _REMIND_S):
            self._warned_s, self._owes_all_clear = time_s, True
            log.warning(
                "%s is overloaded: %.1f detections a second, and %d frames dropped in %.0f s. "
                "Use fewer cameras, smaller streams or a smaller model.",
                self._name, self.detections_per_s, dropped, time_s - before[0],
            )  # fmt: skip
        elif not self.overloaded and self._owes_all_clear:
            self._owes_all_clear = False
            log.info("%s is keeping up again.", self._name)

    def pause(self) -> None:
        """An outage is no part of any rate."""
        self._window, self.detections_per_s, self.overloaded = None, 0.0, False
