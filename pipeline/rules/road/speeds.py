"""Speeds over calibrated ground, from the two lower corners of each box."""

import math
import statistics
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from pipeline.ground import Ground, Point
from pipeline.rules.protocol import Scene
from pipeline.rules.road.boxes import Box, cut_sides

_SAMPLE_EVERY_S = 0.075
_OVER_S = 1.5
_SETTLING_S = 0.4
"""Boxes are smoothed over time, so a side is off for this long around its time at the picture's edge."""
_LEAST_SPAN_S = 0.15
_FAIR_SPAN_S = 0.3
_BOX_ERROR = 0.001
"""Of the picture's longer side, which the detector sees at a fixed size."""
_KMH = 3.6
_LEFT, _RIGHT, _BOTTOM = 0, 2, 3


class Speed(NamedTuple):
    kmh: float
    error_kmh: float
    """What the detector's usual error in placing a box comes to at that distance."""
    span_s: float
    """How long it was measured for. Zero for a rough figure, from boxes that had not settled."""


class _Fix(NamedTuple):
    time_s: float
    place: Point
    error_m: float
    settled: bool


@dataclass(slots=True)
class _Journey:
    box: Box
    time_s: float
    whole_since_s: list[float]
    """For each side of the box."""
    corners: dict[int, deque[_Fix]] = field(default_factory=lambda: {_LEFT: deque(), _RIGHT: deque()})


class Speedometer:
    def __init__(self, ground: Ground) -> None:
        self._ground = ground
        self._journeys: dict[int, _Journey] = {}
        self._ended: list[int] = []
        self._sampled_s = -math.inf

    def update(self, scene: Scene) -> tuple[()]:
        """A rule with no events. It goes before those that ask it for speeds."""
        for track_id in self._ended:
            self._journeys.pop(track_id, None)
        self._ended = [track.track_id for track in scene.ended]
        if (now := scene.time_s) - self._sampled_s >= _SAMPLE_EVERY_S:
            self._sampled_s = now
            for track_id, _, box in scene.objects:
                if track_id not in self._journeys:
                    self._journeys[track_id] = _Journey(box, now, [now] * 4)
                self._sample(self._journeys[track_id], box, scene)
        return ()

    def speed(self, track_id: int) -> Speed | None:
        """Over the last moments in which its wheels were in the picture. One end of it is enough."""
        corners = self._journeys[track_id].corners.values() if track_id in self._journeys else ()
        settled = [[fix for fix in path if fix.settled] for path in corners]
        fair = [path for path in settled if _span_s(path) >= _FAIR_SPAN_S]
        paths = fair or [path for path in map(list, corners) if _span_s(path) >= _LEAST_SPAN_S]
        if not paths:
            return None
        across, along = map(statistics.fmean, zip(*map(_velocity, paths), strict=True))
        longest = max(paths, key=_span_s)
        error = (longest[0].error_m + longest[-1].error_m) / _span_s(longest)
        return Speed(_KMH * math.hypot(across, along), _KMH * error, _span_s(longest) if fair else 0.0)

    def _sample(self, journey: _Journey, box: Box, scene: Scene) -> None:
        now, cut = scene.time_s, cut_sides(box, scene.size)
        journey.whole_since_s = [
            now if is_cut else since for is_cut, since in zip(cut, journey.whole_since_s, strict=True)
        ]
        settled = list(_settled_sides(journey, box, scene))
        journey.box, journey.time_s = box, now
        for side, path in journey.corners.items():
            place = self._ground.position(box[side], box[_BOTTOM])
            beyond = self._ground.position(box[side], box[_BOTTOM] - _BOX_ERROR * max(scene.size))
            if place and beyond and not (cut[side] or cut[_BOTTOM]):
                path.append(_Fix(now, place, math.dist(place, beyond), settled[side] and settled[_BOTTOM]))
                while len(path) > 2 and now - path[1].time_s >= _OVER_S:
                    path.popleft()


def _settled_sides(journey: _Journey, box: Box, scene: Scene) -> Iterator[bool]:
    """Whether each side has been clear of the picture's edge for a while, and will be for as long again."""
    ahead = _SETTLING_S / max(scene.time_s - journey.time_s, _SAMPLE_EVERY_S)
    for side, since_s in enumerate(journey.whole_since_s):
        axis = side % 2
        move = max((box[end] - journey.box[end] for end in (axis, axis + 2)), key=abs)
        yield scene.time_s - since_s >= _SETTLING_S and 0 < box[side] + move * ahead < scene.size[axis]


def _span_s(path: list[_Fix]) -> float:
    return path[-1].time_s - path[0].time_s if path else 0.0


def _velocity(path: list[_Fix]) -> list[float]:
    """The median over pairs half the path apart, which ignores a few bad boxes."""
    pairs = list(zip(path, path[len(path) // 2 :], strict=False))
    return [
        statistics.median(
            (late.place[axis] - early.place[axis]) / (late.time_s - early.time_s) for early, late in pairs
        )
        for axis in (0, 1)
    ]
