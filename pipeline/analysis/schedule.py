"""Which frames the detector sees: more when things are fast, new or crowded; few when nothing moves."""

import math
from dataclasses import dataclass

_FASTEST_S = 0.1
_DOUBTFUL_S = 0.2
_CALM_S = 0.4
_MACHINES_S = 0.8
_HEARTBEAT_S = 10.0
_STRIDE = 1.0
"""How many of its own sizes the fastest object may move between detections."""
_PACE_MEMORY_S = 8.0
_DOUBT_MEMORY_S = 2.0
_EARLY = 0.85
"""Frames rarely fall on the interval, so take one that is nearly due."""


@dataclass
class Scheduler:
    least_s: float = 0.0
    """The shortest interval that a costly model can afford."""
    detected_s: float | None = None
    settling: int = 0
    """Detections still owed to a scene that has stopped changing, so that what stands in it is confirmed."""
    pace: float = 0.0
    """The recent top speed. It is remembered, since the next vehicle will be as fast as the last."""
    paced_s: float = 0.0
    doubtful_s: float | None = None
    only_machines: bool = False
    """Plant is slow, and its model is costly."""

    def is_due(self, time_s: float, changed: bool) -> bool:
        """`changed` compares the picture with the one last detected on."""
        if self.detected_s is None:
            return True
        interval_s = self._busy_interval_s(time_s) if changed or self.settling else _HEARTBEAT_S
        return time_s - self.detected_s >= _EARLY * interval_s

    def has_detected_within(self, time_s: float, span_s: float) -> bool:
        return self.detected_s is not None and time_s - self.detected_s < span_s

    def detected(self, time_s: float, changed: bool) -> None:
        self.settling = 2 if changed else max(0, self.settling - 1)
        self.detected_s = time_s

    def tracked(self, time_s: float, pace: float, doubtful: bool) -> None:
        """Take the tracker's view of a detection: the top speed, in sizes a second, and any doubt."""
        self.pace = max(pace, self.pace * math.exp((self.paced_s - time_s) / _PACE_MEMORY_S))
        self.paced_s = time_s
        if doubtful or self.doubtful_s is None:  # So is a new scene.
            self.doubtful_s = time_s

    def _busy_interval_s(self, time_s: float) -> float:
        doubtful = self.doubtful_s is None or time_s - self.doubtful_s < _DOUBT_MEMORY_S
        calm_s = _MACHINES_S if self.only_machines else _CALM_S
        return max(
            _FASTEST_S, self.least_s, min(_DOUBTFUL_S if doubtful else calm_s, _STRIDE / max(self.pace, 1e-6))
        )
