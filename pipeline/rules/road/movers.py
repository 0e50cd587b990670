"""How each track has moved. Measured once, for all the incident rules."""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pipeline.rules.protocol import Scene
from pipeline.rules.road.boxes import Box, Cut, cut_sides, size_of

STANDING = 0.1
"""Sizes a second. For a car, a slow walk at most."""
_PACE_OVER_S = 2.0
_PACE_FROM_S = 0.7
_STEP = 0.4
"""Sizes. Less is jitter, and has no direction."""
_LARGEST_STEP_GROWTH = 1.8


class Sample(NamedTuple):
    time_s: float
    box: Box
    cut: Cut
    offset: tuple[float, float]
    """The camera's own, which is no movement of the track."""


class Step(NamedTuple):
    start: Box
    heading: tuple[float, float]
    """Of unit length."""
    sizes: float
    duration_s: float
    pixels_per_s: float


@dataclass(slots=True, eq=False)
class Mover:
    track_id: int
    first: Sample
    stepped: Sample
    """Where its last step ended."""
    label: str = ""
    box: Box = (0, 0, 0, 0)
    size: float = 1.0
    confidence: float = 0.0
    trail: deque[Sample] = field(default_factory=deque)
    pace: float | None = None
    """Sizes a second, once it has been watched long enough to tell."""
    step: Step | None = None
    """The step that it has just completed."""
    heading: tuple[float, float] | None = None
    travelled: float = 0.0
    """The furthest that it has been from where it was first seen, in sizes."""

    def is_slower(self, pace: float) -> bool:
        return self.pace is not None and self.pace < pace

    def is_faster(self, pace: float) -> bool:
        return self.pace is not None and self.pace > pace

    def observe(self, sample: Sample) -> None:
        self.box, self.size, self.step = sample.box, size_of(sample.box), None
        trail = self.trail
        trail.append(sample)
        while len(trail) > 2 and sample.time_s - trail[1].time_s >= _PACE_OVER_S:
            trail.popleft()
        if (span_s := sample.time_s - trail[0].time_s) >= _PACE_FROM_S:
            self.pace = _sizes_between(trail[0], sample) / span_s
        across, down = _shift(start := self.stepped, sample)
        start_size, pixels = size_of(start.box), math.hypot(across, down)
        if (sizes := 2 * pixels / (self.size + start_size)) < _STEP:
            return
        self.stepped = sample
        # A box that leaps in size has changed vehicles.
        if (
            any(start.cut + sample.cut)
            or 1 / _LARGEST_STEP_GROWTH < self.size / start_size < _LARGEST_STEP_GROWTH
        ):
            self.heading, duration_s = (across / pixels, down / pixels), sample.time_s - start.time_s
            self.step = Step(start.box, self.heading, sizes, duration_s, pixels / duration_s)
            self.travelled = max(self.travelled, _sizes_between(self.first, sample))


class Movers:
    def __init__(self) -> None:
        self._movers: dict[int, Mover] = {}

    def observe(self, scene: Scene) -> list[Mover]:
        scores = scene.tracks.confidence
        confidences = (np.ones(len(scene.tracks)) if scores is None else scores).tolist()
        seen = []
        for (track_id, label, box), confidence in zip(scene.objects, confidences, strict=True):
            sample = Sample(scene.time_s, box, cut_sides(box, scene.size), scene.offset)
            if (mover := self._movers.get(track_id)) is None:
                mover = self._movers[track_id] = Mover(track_id, sample, sample)
            mover.label, mover.confidence = label, confidence
            mover.observe(sample)
            seen.append(mover)
        return seen

    def forget(self, track_id: int) -> Mover | None:
        return self._movers.pop(track_id, None)


def _sizes_between(start: Sample, end: Sample) -> float:
    return 2 * math.hypot(*_shift(start, end)) / (size_of(start.box) + size_of(end.box))


def _shift(start: Sample, end: Sample) -> tuple[float, float]:
    return _shift_along(0, start, end), _shift_along(1, start, end)


def _shift_along(axis: int, start: Sample, end: Sample) -> float:
    """What both sides agree on, since one side alone moves when something passes in front."""
    camera = end.offset[axis] - start.offset[axis]
    low = end.box[axis] - start.box[axis] - camera
    high = end.box[axis + 2] - start.box[axis + 2] - camera
    low_cut, high_cut = start.cut[axis] or end.cut[axis], start.cut[axis + 2] or end.cut[axis + 2]
    if low_cut != high_cut:
        return high if low_cut else low
    return 0.0 if low * high <= 0 else low if abs(low) < abs(high) else high
