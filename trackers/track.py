"""One object's history: its votes, and the path from which every frame's box is read."""

import math
from dataclasses import dataclass, field

Point = list[float]
"""time, x1, y1, x2, y2, score"""

_SMOOTHING_S = 0.35
_LONGEST_GUESS_S = 0.4
_DOUBTFUL_PATH_S = 10


@dataclass(frozen=True, slots=True)
class EndedTrack:
    track_id: int
    label: str
    box: tuple[float, ...]
    first_s: float
    last_s: float
    confidence: float


@dataclass(slots=True, eq=False)
class Track:
    first_s: float
    shown_from_s: float
    """Halfway back to the detection that did not yet see it."""
    shown_until_s: float = math.inf
    """Halfway to the first detection that missed it, while it is missing."""
    path: list[Point] = field(default_factory=list)
    """Sightings, from the last one before the frame last released."""
    velocity: list[float] = field(default_factory=lambda: [0.0, 0.0])
    votes: dict[int, float] = field(default_factory=dict)
    class_id: int = 0
    """The class with the most votes."""
    label_id: int = 0
    hits: int = 0
    total_score: float = 0.0
    evidence: float = 0.0
    """For its being a real object of its own."""
    confirmed: bool = False
    ended: bool = False
    track_id: int = 0
    """Given when the track is first shown, so that ids have no gaps."""

    def observe(self, point: Point, velocity: list[float]) -> None:
        self.path.append(point)
        self.velocity = velocity
        self.shown_until_s = math.inf
        self.hits += 1
        self.total_score += point[5]
        if len(self.path) > 3:
            self._smooth()

    def weigh(self, gain: float, echo: bool) -> None:
        """Count the latest sighting for or against a track that is still in doubt."""
        now_s = self.path[-1][0]
        self.evidence = max(0.0, self.evidence + gain)
        if echo:  # Should it prove real, it must not be shown, and counted, on top of its neighbour.
            self.shown_from_s = now_s
        while now_s - self.path[0][0] > _DOUBTFUL_PATH_S:
            del self.path[0]

    def point_at(self, time_s: float) -> Point | None:
        """The box, or None where the object is not in view. Earlier times cannot be asked for afterwards."""
        path = self.path
        while len(path) > 1 and path[1][0] <= time_s:
            del path[0]
        start = path[0]
        if len(path) > 1:
            if time_s < self.shown_from_s:
                return None
            return _between(start, path[1], max(time_s, start[0] - _LONGEST_GUESS_S))
        if not self.shown_from_s <= time_s <= self.shown_until_s:
            return None
        elapsed = max(-_LONGEST_GUESS_S, min(time_s - start[0], _LONGEST_GUESS_S))
        across, down = self.velocity[0] * elapsed, self.velocity[1] * elapsed
        return [time_s, start[1] + across, start[2] + down, start[3] + across, start[4] + down, start[5]]

    def _smooth(self) -> None:
        """Pull the last sighting but one into line with its neighbours, the more the closer they are."""
        before, middle, after = self.path[-3:]
        pull = 0.75 * math.exp(-(after[0] - before[0]) / 2 / _SMOOTHING_S)
        share = (middle[0] - before[0]) / (after[0] - before[0])
        early, own, late = pull * (1 - share), 1 - pull, pull * share
        for side in (1, 2, 3, 4):
            middle[side] = early * before[side] + own * middle[side] + late * after[side]


def _between(start: Point, end: Point, time_s: float) -> Point:
    start_s, left, top, right, bottom, score = start
    share = (time_s - start_s) / (end[0] - start_s)
    return [
        time_s,
        left + share * (end[1] - left),
        top + share * (end[2] - top),
        right + share * (end[3] - right),
        bottom + share * (end[4] - bottom),
        score if share < 0.5 else end[5],
    ]
