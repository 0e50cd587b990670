"""Speeds over calibrated ground, from the two lower corners of each box."""

import math
import statistics
from collections import deque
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
class _Sample:
    time_s: float
    box: Box
    whole_since_s: list[float]
    """For each side of the box."""
    earlier: tuple[float, Box]
    fixes: dict[int, _Fix | None] | None = None
    """For each corner. Worked out only if a speed is asked for, which for most samples it never is."""


@dataclass(slots=True)
class _Journey:
    last: _Sample
    corners: dict[int, deque[_Sample]] = field(default_factory=lambda: {_LEFT: deque(), _RIGHT: deque()})


class Speedometer:
    def __init__(self, ground: Ground) -> None:
        self._ground = ground
        self._journeys: dict[int, _Journey] = {}
        self._ended: list[int] = []
        self._sampled_s = -math.inf
        self._size = (1, 1)

    def update(self, scene: Scene) -> tuple[()]:
        """A rule with no events. It goes before those that ask it for speeds."""
        for track_id in self._ended:
            self._journeys.pop(track_id, None)
        self._ended = [track.track_id for track in scene.ended]
        if (now := scene.time_s) - self._sampled_s >= _SAMPLE_EVERY_S:
            self._sampled_s, self._size = now, scene.size
            for track_id, _, box in scene.objects:
                if track_id not in self._journeys:
                    self._journeys[track_id] = _Journey(_Sample(now, box, [now] * 4, (now, box)))
                elif box == self._journeys[track_id].last.box:
                    continue  # Held while the detector is behind, which says nothing of its speed.
                self._sample(self._journeys[track_id], box, now)
        return ()

    def speed(self, track_id: int) -> Speed | None:
        """Over the last moments in which its wheels were in the picture. One end of it is enough."""
        if track_id not in self._journeys:
            return None
        corners = [
            [fix for sample in path if (fix := (sample.fixes or self._fix(sample))[side])]
            for side, path in self._journeys[track_id].corners.items()
        ]
        settled = [[fix for fix in path if fix.settled] for path in corners]
        fair = [path for path in settled if _span_s(path) >= _FAIR_SPAN_S]
        paths = fair or [path for path in corners if _span_s(path) >= _LEAST_SPAN_S]
        if not paths:
            return None
        across, along = map(statistics.fmean, zip(*map(_velocity, paths), strict=True))
        longest = max(paths, key=_span_s)
        error = (longest[0].error_m + longest[-1].error_m) / _span_s(longest)
        return Speed(_KMH * math.hypot(across, along), _KMH * error, _span_s(longest) if fair else 0.0)

    def _sample(self, journey: _Journey, box: Box, now: float) -> None:
        last, cut = journey.last, cut_sides(box, self._size)
        since_s = last.whole_since_s
        if True in cut:
            since_s = [now if is_cut else since for is_cut, since in zip(cut, since_s, strict=True)]
        journey.last = sample = _Sample(now, box, since_s, (last.time_s, last.box))
        for side, path in journey.corners.items():
            if not (cut[side] or cut[_BOTTOM]):
                path.append(sample)
                while len(path) > 2 and now - path[1].time_s >= _OVER_S:
                    path.popleft()

    def _fix(self, sample: _Sample) -> dict[int, _Fix | None]:
        box, grounded = sample.box, _is_settled(sample, _BOTTOM, self._size)
        sample.fixes = {}
        for side in (_LEFT, _RIGHT):
            place = self._ground.position(box[side], box[_BOTTOM])
            beyond = self._ground.position(box[side], box[_BOTTOM] - _BOX_ERROR * max(self._size))
            settled = grounded and _is_settled(sample, side, self._size)
            sample.fixes[side] = (
                _Fix(sample.time_s, place, math.dist(place, beyond), settled) if place and beyond else None
            )
        return sample.fixes


def _is_settled(sample: _Sample, side: int, size: tuple[int, int]) -> bool:
    """Whether the side has been clear of the picture's edge for a while, and will be for as long again."""
    (earlier_s, earlier), box, axis = sample.earlier, sample.box, side % 2
    ahead = _SETTLING_S / max(sample.time_s - earlier_s, _SAMPLE_EVERY_S)
    low, high = box[axis] - earlier[axis], box[axis + 2] - earlier[axis + 2]
    move = low if abs(low) >= abs(high) else high
    was_clear = sample.time_s - sample.whole_since_s[side] >= _SETTLING_S
    return was_clear and 0 < box[side] + move * ahead < size[axis]


def _span_s(path: list[_Fix]) -> float:
    return path[-1].time_s - path[0].time_s if path else 0.0


def _velocity(path: list[_Fix]) -> list[float]:
    """The median over pairs half the path apart, which ignores a few bad boxes."""
    across, along = [], []
    for (early_s, early, _, _), (late_s, late, _, _) in zip(path, path[len(path) // 2 :], strict=False):
        across.append((late[0] - early[0]) / (late_s - early_s))
        along.append((late[1] - early[1]) / (late_s - early_s))
    return [statistics.median(across), statistics.median(along)]
