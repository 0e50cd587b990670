"""A machine's measured movement, averaged over a window that may look ahead."""

import math
from collections import deque
from dataclasses import dataclass, field

WINDOW_S = 2.5
TRAVELLING = 0.035
"""Its own sizes a second, which is about 1 km/h."""
_MOST_SAMPLES = 64


@dataclass(slots=True)
class Movement:
    samples: deque[tuple[float, float, float]] = field(default_factory=lambda: deque(maxlen=_MOST_SAMPLES))
    """The time; 1 if it moved, 0 if not and NaN if it was covered; and its speed over the ground."""

    @property
    def travelling(self) -> bool:
        return any(speed > TRAVELLING for _, _, speed in list(self.samples)[-3:])

    @property
    def driving(self) -> bool:
        """Surer than `travelling`, which one sample can cause."""
        return len(self.samples) > 1 and all(speed > TRAVELLING for _, _, speed in list(self.samples)[-3:])

    @property
    def resting(self) -> bool:
        return bool(self.samples) and not any(moved == 1 for _, moved, _ in list(self.samples)[-3:])

    def add(self, time_s: float, moved: float, speed: float) -> None:
        self.samples.append((time_s, moved, speed))

    def around(self, until_s: float) -> tuple[float, float]:
        """The share of the window in which it moved, and its median speed then. Times must rise."""
        samples, from_s = self.samples, until_s - WINDOW_S
        while len(samples) > 3 and samples[1][0] <= from_s:
            samples.popleft()
        spans, later_s = [], until_s
        for time_s, moved, speed in reversed(samples):  # Each stands until the next.
            if (seconds := later_s - max(time_s, from_s)) > 0:
                later_s = max(time_s, from_s)
                if not math.isnan(moved):
                    spans.append((speed, moved, seconds))
        measured_s = sum(seconds for _, _, seconds in spans)
        if measured_s < WINDOW_S / 3:
            return math.nan, math.nan
        moving = sorted((speed, seconds) for speed, moved, seconds in spans if moved)
        moving_s, slower_s = sum(seconds for _, seconds in moving), 0.0
        for speed, seconds in moving:
            if (slower_s := slower_s + seconds) > moving_s / 2:
                return moving_s / measured_s, speed
        return 0.0, 0.0
