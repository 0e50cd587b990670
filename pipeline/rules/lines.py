"""Counting the tracks whose centre crosses a line."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from pipeline.rules.boxes import Box
from pipeline.rules.protocol import Scene
from sinks.event import Event

_MARGIN = 0.15
"""How far past the line a centre must go to count, as a share of the box. Jitter stays within this."""


@dataclass(slots=True)
class _Progress:
    side: bool
    """The side that the track was last clearly on, or started on."""
    was_clear: bool
    across: float
    along: float
    time_s: float
    origin: float
    """How far across it was when first seen."""
    crossed_s: float | None = None
    """When it last changed sides, if that was between the line's ends."""


def natural_directions(points: Sequence[tuple[float, float]]) -> tuple[str, str]:
    (x1, y1), (x2, y2) = points
    return ("down", "up") if abs(x2 - x1) >= abs(y2 - y1) else ("right", "left")


class LineRule:
    def __init__(
        self,
        name: str,
        points: Sequence[tuple[float, float]],
        renamed: Mapping[str, str] | None = None,
        classes: Collection[str] | None = None,
    ) -> None:
        self.name = name
        forward, backward = natural_directions(points)
        self.directions = tuple(
            (renamed or {}).get(direction, direction) for direction in (forward, backward)
        )
        self._classes = classes
        (self._x, self._y), (end_x, end_y) = sorted(points)
        self._length = math.hypot(end_x - self._x, end_y - self._y)
        self._along = (end_x - self._x) / self._length, (end_y - self._y) / self._length
        normal = -self._along[1], self._along[0]
        flip = normal[1 if forward == "down" else 0] < 0
        self._normal = (-normal[0], -normal[1]) if flip else normal
        self._tracks: dict[int, _Progress] = {}

    def update(self, scene: Scene) -> Iterator[Event]:
        for track_id, (time_s, *box) in scene.unseen_starts.items():
            self._advance(track_id, time_s, box)
        normal_x, normal_y = map(abs, self._normal)
        for track_id, label, box in scene.objects:
            progress = self._advance(track_id, scene.time_s, box)
            if progress.was_clear and progress.side == (progress.across > 0):
                continue
            if abs(progress.across) > _MARGIN * (normal_x * (box[2] - box[0]) + normal_y * (box[3] - box[1])):
                yield from self._settle(progress, track_id, label, box)

        for track in scene.ended:
            # It may leave the picture, or the footage may end, just past the line.
            if (last := self._tracks.pop(track.track_id, None)) and last.was_clear:
                yield from self._settle(last, track.track_id, track.label, track.box)

    def covering(self, scene: Scene) -> set[tuple[str, str]]:
        """The directions and labels of the tracks that lie over the line, after `update` with this scene."""
        found = set()
        normal_x, normal_y = abs(self._normal[0]), abs(self._normal[1])
        for track_id, label, (left, top, right, bottom) in scene.objects:
            progress = self._tracks.get(track_id)
            depth = normal_x * (right - left) + normal_y * (bottom - top)
            if progress and abs(progress.across) <= depth / 2 and 0 <= progress.along <= self._length:
                advance = progress.across - progress.origin  # One that never moved has no direction.
                if abs(advance) > _MARGIN * depth and (self._classes is None or label in self._classes):
                    found.add((self.directions[0 if advance > 0 else 1], label))
        return found

    def _advance(self, track_id: int, now: float, box: Box) -> _Progress:
        x, y = (box[0] + box[2]) / 2 - self._x, (box[1] + box[3]) / 2 - self._y
        across, along = x * self._normal[0] + y * self._normal[1], x * self._along[0] + y * self._along[1]
        progress = self._tracks.get(track_id)
        if progress is None:
            progress = self._tracks[track_id] = _Progress(across > 0, False, across, along, now, across)
        elif (across > 0) != (progress.across > 0):
            share = progress.across / (progress.across - across)
            between_ends = 0 <= progress.along + share * (along - progress.along) <= self._length
            progress.crossed_s = progress.time_s + share * (now - progress.time_s) if between_ends else None
        progress.across, progress.along, progress.time_s = across, along, now
        return progress

    def _settle(self, progress: _Progress, track_id: int, label: str, box: Box) -> Iterator[Event]:
        side = progress.across > 0
        wanted = self._classes is None or label in self._classes
        if side != progress.side and progress.crossed_s is not None and wanted:
            data = {"direction": self.directions[0 if side else 1], "crossed_s": round(progress.crossed_s, 3)}
            yield Event("crossing", self.name, track_id, label, box, data)
        progress.side, progress.was_clear = side, True
