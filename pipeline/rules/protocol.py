"""What a rule sees, and what the engine asks of it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np

from pipeline.measure.conditions import Conditions
from sinks.event import Event

if TYPE_CHECKING:
    import supervision as sv

    from trackers.track import EndedTrack

LONGEST_FRAME_S = 2.5
"""A longer wait for the next frame is time without footage."""


@dataclass
class Scene:
    """One frame's tracks. They are settled: no later frame revises them."""

    time_s: float
    size: tuple[int, int]
    tracks: sv.Detections
    ended: Sequence[EndedTrack] = field(default_factory=tuple)
    """Tracks that will not be seen again after this frame."""
    unseen_starts: Mapping[int, Sequence[float]] = field(default_factory=dict)
    """The time and box at which a new track was first sighted, if it was proved too late to be shown then."""
    conditions: Conditions = field(default_factory=Conditions)
    end_s: float | None = None
    """When the frame stops being shown."""
    captured: datetime | None = None
    offset: tuple[float, float] = (0.0, 0.0)
    """Pixels by which the camera's own motion has shifted the picture since the footage began."""
    cut: bool = False
    """Whether this is the first frame after a cut."""
    last: bool = False
    """Whether the footage ends or breaks off after this frame."""

    @cached_property
    def objects(self) -> list[tuple[int, str, list[float]]]:
        """The id, label and box of each track."""
        ids, labels = np.asarray(self.tracks.tracker_id), np.asarray(self.tracks.data["class_name"])
        return list(zip(ids.tolist(), labels.tolist(), self.tracks.xyxy.tolist(), strict=True))


class Rule(Protocol):
    """Watches one source."""

    def update(self, scene: Scene) -> Iterable[Event]: ...
