"""Speeds over calibrated ground, from where each box touches it."""

import math
import statistics
from collections import deque
from typing import NamedTuple

from pipeline.ground import Ground
from pipeline.rules.protocol import Scene
from pipeline.rules.road.boxes import cut_sides, foot_of

_SAMPLE_EVERY_S = 0.075
_OVER_S = 1.5
_LEAST_SPAN_S = 0.15
_SETTLING_S = 0.4
"""Boxes are smoothed over time, so they are off for this long after a track's start or a cut side."""
_BOX_ERROR = 0.001
"""Of the picture's longer side, which the detector sees at a fixed size."""
_KMH = 3.6


class Speed(NamedTuple):
    kmh: float
    error_kmh: float
    """What the detector's usual error in placing a box comes to at that distance."""
    span_s: float
    """How long it was measured for. Zero for a rough figure, from boxes that had not settled."""


class _Fix(NamedTuple):
    time_s: float
    x: float
    y: float
    error_m: float
    settled: bool


class Speedometer:
    def __init__(self, ground: Ground) -> None:
        self._ground = ground
        self._paths: dict[int, deque[_Fix]] = {}
        self._whole_since_s: dict[int, float] = {}
        self._ended: list[int] = []
        self._sampled_s = -math.inf

    def update(self, scene: Scene) -> tuple[()]:
        """A rule with no events. It goes before those that ask it for speeds."""
        for track_id in self._ended:
            self._paths.pop(track_id, None)
            self._whole_since_s.pop(track_id, None)
        self._ended = [track.track_id for track in scene.ended]
        if scene.time_s - self._sampled_s >= _SAMPLE_EVERY_S:
            self._sampled_s = scene.time_s
            self._sample(scene)
        return ()

    def speed(self, track_id: int) -> Speed | None:
        """Over the last moments in which its wheels were in the picture."""
        path = list(self._paths.get(track_id, ()))
        settled = [fix for fix in path if fix.settled]
        rough = len(settled) < 3 or settled[-1].time_s - settled[0].time_s < 2 * _LEAST_SPAN_S
        path = path if rough else settled
        if not path or (span_s := path[-1].time_s - path[0].time_s) < _LEAST_SPAN_S:
            return None
        # The median over pairs half the path apart ignores a few bad boxes.
        pairs = list(zip(path, path[len(path) // 2 :], strict=False))
        across = statistics.median((late.x - early.x) / (late.time_s - early.time_s) for early, late in pairs)
        along = statistics.median((late.y - early.y) / (late.time_s - early.time_s) for early, late in pairs)
        error = (path[0].error_m + path[-1].error_m) / span_s
        return Speed(_KMH * math.hypot(across, along), _KMH * error, 0.0 if rough else span_s)

    def _sample(self, scene: Scene) -> None:
        now, slack = scene.time_s, _BOX_ERROR * max(scene.size)
        for track_id, _, box in scene.objects:
            left_cut, _, right_cut, bottom_cut = cut_sides(box, scene.size)
            if left_cut or right_cut or bottom_cut:
                self._whole_since_s.pop(track_id, None)
                continue
            settled = now - self._whole_since_s.setdefault(track_id, now) >= _SETTLING_S
            x, y = foot_of(box)
            place, beyond = self._ground.position(x, y), self._ground.position(x, y - slack)
            if place and beyond:
                path = self._paths.setdefault(track_id, deque())
                path.append(_Fix(now, *place, math.dist(place, beyond), settled))
                while len(path) > 2 and now - path[1].time_s >= _OVER_S:
                    path.popleft()
