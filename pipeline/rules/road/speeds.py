"""Speeds over calibrated ground, from the two lower corners of each box."""

import math
from collections import deque
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

from pipeline.ground import Ground, Point
from pipeline.rules.boxes import Box, cut_sides
from pipeline.rules.protocol import Scene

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
                if (journey := self._journeys.get(track_id)) is None:
                    journey = self._journeys[track_id] = _Journey(_Sample(now, box, [now] * 4, (now, box)))
                elif box == journey.last.box:
                    continue  # Held while the detector is behind, which says nothing of its speed.
                self._sample(journey, box, now)
        return ()

    def speed(self, track_id: int) -> Speed | None:
        """Over the last moments in which its wheels were in the picture. One end of it is enough."""
        if track_id not in self._journeys:
            return None
        corners = self._journeys[track_id].corners
        fair = self._paths(corners, _FAIR_SPAN_S, rough=False)
        if not (paths := fair or self._paths(corners, _LEAST_SPAN_S, rough=True)):
            return None
        across = along = span_s = error_m = 0.0
        for path in paths:
            first, last, velocity = path[0], path[-1], _velocity(path)
            across, along = across + velocity[0] / len(paths), along + velocity[1] / len(paths)
            if last.time_s - first.time_s > span_s:
                span_s, error_m = last.time_s - first.time_s, first.error_m + last.error_m
        return Speed(_KMH * math.hypot(across, along), _KMH * (error_m / span_s), span_s if fair else 0.0)

    def _paths(self, corners: dict[int, deque[_Sample]], least_s: float, rough: bool) -> list[list[_Fix]]:
        paths = []
        for side, samples in corners.items():
            path = [
                fix
                for sample in samples
                if (fix := (sample.fixes or self._fix(sample))[side]) and (rough or fix.settled)
            ]
            if path and path[-1].time_s - path[0].time_s >= least_s:
                paths.append(path)
        return paths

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
        now, (earlier_s, earlier), box = sample.time_s, sample.earlier, sample.box
        position, (width, height), bottom = self._ground.position, self._size, box[_BOTTOM]
        # A side is settled if it has been clear of the picture's edge for a while, and will be for as long.
        ahead = _SETTLING_S / max(now - earlier_s, _SAMPLE_EVERY_S)
        across = ahead * _larger(box[0] - earlier[0], box[2] - earlier[2])
        down = ahead * _larger(box[1] - earlier[1], bottom - earlier[3])
        grounded = now - sample.whole_since_s[_BOTTOM] >= _SETTLING_S and 0 < bottom + down < height
        misplaced = bottom - _BOX_ERROR * max(width, height)
        sample.fixes = {}
        for side in (_LEFT, _RIGHT):
            x = box[side]
            place, beyond = position(x, bottom), position(x, misplaced)
            settled = grounded and now - sample.whole_since_s[side] >= _SETTLING_S and 0 < x + across < width
            sample.fixes[side] = (
                _Fix(now, place, math.dist(place, beyond), settled) if place and beyond else None
            )
        return sample.fixes


def _larger(first: float, second: float) -> float:
    return first if abs(first) >= abs(second) else second


def _velocity(path: list[_Fix]) -> tuple[float, float]:
    """The median over pairs half the path apart, which ignores a few bad boxes."""
    across, along = [], []
    for early, late in zip(path, path[len(path) // 2 :], strict=False):
        (x, y), (late_x, late_y), elapsed_s = early.place, late.place, late.time_s - early.time_s
        across.append((late_x - x) / elapsed_s)
        along.append((late_y - y) / elapsed_s)
    return median(across), median(along)
