"""Conditions by time, from the frame last released to the frame last seen."""

from collections import deque
from dataclasses import replace
from typing import Any

from pipeline.measure.conditions import Conditions


class Timeline:
    def __init__(self) -> None:
        self._entries: deque[tuple[float, Conditions]] = deque()

    def add(self, time_s: float, conditions: Conditions) -> None:
        self._entries.append((time_s, conditions))

    def revise(self, since_s: float, **changes: Any) -> None:
        """Date a confirmed change back to when it began, for the frames that have yet to be released."""
        self._entries = deque(
            (time_s, replace(conditions, **changes) if time_s >= since_s else conditions)
            for time_s, conditions in self._entries
        )

    def at(self, time_s: float) -> Conditions:
        """Earlier times cannot be asked for afterwards."""
        entries = self._entries
        while len(entries) > 1 and entries[1][0] <= time_s:
            entries.popleft()
        return entries[0][1] if entries else Conditions("unknown", 0.0)
