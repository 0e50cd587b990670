"""What the pipeline knows about a frame, and the protocol of whatever receives it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Protocol

from sinks.event import Event

if TYPE_CHECKING:
    import numpy as np
    import supervision as sv

Counts = Mapping[str, Mapping[str, Mapping[str, int]]]
"""Line, direction, label."""
ShapeKind = Literal["line", "zone", "mask", "carriageway"]


class Pixels(Protocol):
    @property
    def colour_tags(self) -> tuple[int, int, int]: ...

    def bgr(self, size: tuple[int, int] | None = None) -> np.ndarray: ...

    def planes(self, size: tuple[int, int]) -> list[np.ndarray]: ...


@dataclass(frozen=True, slots=True)
class Shape:
    """A rule's outline in pixels, for drawing."""

    kind: ShapeKind
    name: str
    points: tuple[tuple[float, float], ...]


@dataclass(slots=True)
class FrameResult:
    source: str
    frame: int | None
    """Counted from 0. None where there are events but no frame, as when a camera goes offline."""
    media_s: float
    end_s: float
    size: tuple[int, int]
    detections: sv.Detections
    events: Sequence[Event]
    counts: Counts
    occupancy: Mapping[str, int]
    shapes: Sequence[Shape]
    pixels: Pixels | None = None
    visibility: str = "unknown"
    visibility_score: float = 0.0
    health: str = "online"

    @property
    def image(self) -> np.ndarray:
        """The frame in BGR, as a player shows it."""
        if self.pixels is None:
            raise ValueError("This result has no picture. Pass images=True to scenewatch.run.")
        return self.pixels.bgr()


class Sink(Protocol):
    """Receives results, in order for each source."""

    def write(self, result: FrameResult) -> None: ...

    def close(self) -> None: ...
