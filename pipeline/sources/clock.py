"""From a stream's own timestamps, which may be missing or restart, to seconds that always rise."""

import statistics
from collections import deque
from copy import copy

_GLITCH_STEPS = 4
"""A stamp this few frames behind is out of order, rather than a restart."""
_STRAY_S = 2.0


class Clock:
    def __init__(self, nominal_step_s: float) -> None:
        self._nominal_step_s = nominal_step_s
        self._steps: deque[float] = deque(maxlen=15)
        self._offset_s: float | None = None
        self._time_s: float | None = None

    def copy(self) -> "Clock":
        twin = copy(self)
        twin._steps = self._steps.copy()
        return twin

    @property
    def step_s(self) -> float:
        """The usual time between frames. Headers are often wrong about it, so it is measured."""
        return statistics.median_low(self._steps) if self._steps else self._nominal_step_s

    def place(self, stamp_s: float | None, next_stamp_s: float | None = None) -> float:
        """The next frame's time. The stamp after it, where known, tells one damaged stamp from a real gap."""
        last_s = self._time_s
        if last_s is None:
            time_s = 0.0
        elif stamp_s is None or self._offset_s is None:
            time_s = last_s + self.step_s
        else:
            time_s = stamp_s + self._offset_s
            resumes = next_stamp_s is not None and 0 < next_stamp_s + self._offset_s - last_s < _STRAY_S
            if resumes and abs(time_s - last_s) > _STRAY_S:
                time_s = last_s + self.step_s / 2
            elif time_s > last_s + 1e-4:
                self._steps.append(time_s - last_s)
            elif last_s - time_s < _GLITCH_STEPS * self.step_s:
                time_s = last_s + self.step_s / 4
            else:
                time_s, self._offset_s = last_s + self.step_s, None
        if self._offset_s is None and stamp_s is not None:
            self._offset_s = time_s - stamp_s
        self._time_s = time_s
        return time_s

    def duration(self, stated_s: float) -> float:
        """How long the latest frame is shown. Containers often state one tick, or one field."""
        step_s = self.step_s
        return stated_s if self._steps and stated_s > 0.6 * step_s else step_s
