"""Which frames the detector sees."""

from dataclasses import dataclass

_BUSY_S = 0.2
_HEARTBEAT_S = 5.0
_EARLY = 0.85
"""Frames rarely fall on the interval, so take one that is nearly due."""


@dataclass
class Scheduler:
    detected_s: float | None = None
    settling: int = 0
    """Detections still owed to a scene that has stopped changing, so that what stands in it is confirmed."""

    def is_due(self, time_s: float, changed: bool) -> bool:
        """`changed` compares the picture with the one last detected on."""
        if self.detected_s is None:
            return True
        return time_s - self.detected_s >= _EARLY * (_BUSY_S if changed or self.settling else _HEARTBEAT_S)

    def detected(self, time_s: float, changed: bool) -> None:
        self.settling = 2 if changed else max(0, self.settling - 1)
        self.detected_s = time_s
