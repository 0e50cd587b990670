"""What a running camera shows of itself. Its thread only swaps references here, and never waits."""

import time
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import supervision as sv

from pipeline.analysis.latency import Latency
from pipeline.sources.picture import Picture
from sinks.event import Event
from sinks.result import FrameResult

_WATCHED_FOR_S = 2.0
_RATES_OVER_S = 5.0
_TRACKS_EVERY_S = 0.3
_MOST_TRACK_SAMPLES = 300
_MOST_NEWS = 200
_MOST_STANDING = 500


class Shown(NamedTuple):
    result: FrameResult
    picture: Picture
    told: int
    """How many events the camera has had."""
    news: tuple[Event, ...]
    """The last of them."""
    standing: tuple[Event, ...]
    """Those that still hold, for someone who missed them: open incidents, and machines' states."""


class Window:
    def __init__(self) -> None:
        self.still: Picture | None = None
        self.shown: Shown | None = None
        self.tracks: deque[sv.Detections] = deque(maxlen=_MOST_TRACK_SAMPLES)
        """Samples from the last frames that had any, however long ago."""
        self.stages = {stage: Latency() for stage in ("decode", "track", "rules", "total")}
        self._watched_until = self._sampled_s = float("-inf")
        self._totals: deque[tuple[float, int, int]] = deque(maxlen=100)
        self._told = 0
        self._news: tuple[Event, ...] = ()
        self._standing: dict[tuple[object, ...], Event] = {}

    @property
    def watched(self) -> bool:
        return time.monotonic() < self._watched_until

    def watch(self) -> None:
        """Have frames keep their pictures until they are settled, for a while."""
        self._watched_until = time.monotonic() + _WATCHED_FOR_S

    def show(self, result: FrameResult, picture: Picture | None) -> None:
        if result.events:
            self._hear(result.events)
        if result.media_s - self._sampled_s >= _TRACKS_EVERY_S and len(result.detections):
            self._sampled_s = result.media_s
            self.tracks.append(result.detections)
        if not self.watched:
            self.shown = None
        elif picture:
            self.shown = Shown(result, picture, self._told, self._news, tuple(self._standing.values()))

    def count(self, frames: int, detections: int) -> None:
        """Takes running totals."""
        self._totals.append((time.monotonic(), frames, detections))

    def rates(self) -> tuple[float, float]:
        """Frames and detections a second, of late."""
        recent = [totals for totals in self._totals.copy() if time.monotonic() - totals[0] < _RATES_OVER_S]
        if not recent or (seconds := recent[-1][0] - recent[0][0]) < 0.5:
            return 0.0, 0.0
        return (recent[-1][1] - recent[0][1]) / seconds, (recent[-1][2] - recent[0][2]) / seconds

    def _hear(self, events: Sequence[Event]) -> None:
        self._told, self._news = self._told + len(events), (*self._news, *events)[-_MOST_NEWS:]
        for event in events:
            key = event.type, event.rule, event.track_id, event.data.get("other_track_id")
            self._standing.pop(("activity", None, *key[2:]) if event.type == "track" else key, None)
            if event.type == "activity" or event.data.get("state") == "start":
                self._standing[key] = event
            if len(self._standing) > _MOST_STANDING:
                del self._standing[next(iter(self._standing))]
