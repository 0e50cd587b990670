"""How each track has moved. Measured once, for all the incident rules."""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pipeline.rules.boxes import Box, Cut, cut_sides, size_of
from pipeline.rules.protocol import Scene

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
        now, trail, start = sample.time_s, self.trail, self.stepped
        self.box, self.size, self.step = sample.box, size_of(sample.box), None
        trail.append(sample)
        while len(trail) > 2 and now - trail[1].time_s >= _PACE_OVER_S:
            trail.popleft()
        if (span_s := now - trail[0].time_s) >= _PACE_FROM_S:
            self.pace = self._sizes_since(trail[0]) / span_s
        across, down = _shift(start, sample)
        start_size, pixels = size_of(start.box), math.hypot(across, down)
        if (sizes := 2 * pixels / (self.size + start_size)) < _STEP:
            return
        self.stepped = sample
        # A box that leaps in size has changed vehicles.
        if (
            any(start.cut + sample.cut)
            or 1 / _LARGEST_STEP_GROWTH < self.size / start_size < _LARGEST_STEP_GROWTH
        ):
            self.heading, duration_s = (across / pixels, down / pixels), now - start.time_s
            self.step = Step(start.box, self.heading, sizes, duration_s, pixels / duration_s)
            self.travelled = max(self.travelled, self._sizes_since(self.first))

    def _sizes_since(self, start: Sample) -> float:
        across, down = _shift(start, self.trail[-1])
        return 2 * math.hypot(across, down) / (size_of(start.box) + self.size)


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


def _shift(start: Sample, end: Sample) -> tuple[float, float]:
    old, new, was_cut, is_cut = start.box, end.box, start.cut, end.cut
    pan, tilt = end.offset[0] - start.offset[0], end.offset[1] - start.offset[1]
    return (
        _agreed(
            new[0] - old[0] - pan, new[2] - old[2] - pan, was_cut[0] or is_cut[0], was_cut[2] or is_cut[2]
        ),
        _agreed(
            new[1] - old[1] - tilt, new[3] - old[3] - tilt, was_cut[1] or is_cut[1], was_cut[3] or is_cut[3]
        ),
    )


def _agreed(low: float, high: float, low_cut: bool, high_cut: bool) -> float:
    """The move that opposite sides agree on, since one alone moves when something passes in front."""
    if low_cut != high_cut:
        return high if low_cut else low
    return 0.0 if low * high <= 0 else low if abs(low) < abs(high) else high
