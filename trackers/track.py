"""One object's history: its votes, and the path from which every frame's box is read."""

import math
from dataclasses import dataclass, field

Point = list[float]
"""time, x1, y1, x2, y2, score"""

_CONFIRMING_HITS = 3
_CONFIRMING_S = 0.3
_CONFIRMING_SCORE = 1.15
"""The best score that a track needs, as a multiple of the model's usual threshold."""
_SMOOTHING_S = 0.35
_LONGEST_GUESS_S = 0.4


@dataclass(slots=True)
class Track:
    first_s: float
    shown_from_s: float
    """Halfway back to the detection that did not yet see it."""
    origin: list[float]
    """The first box."""
    shown_until_s: float = math.inf
    """Halfway to the first detection that missed it, while it is missing."""
    path: list[Point] = field(default_factory=list)
    """Sightings, from the last one before the frame last released."""
    velocity: list[float] = field(default_factory=lambda: [0.0, 0.0])
    votes: dict[int, float] = field(default_factory=dict)
    class_id: int = 0
    """The class with the most votes."""
    hits: int = 0
    total_score: float = 0.0
    best_score: float = 0.0
    confirmed: bool = False
    ended: bool = False
    track_id: int = 0
    """Given when the track is first shown, so that ids have no gaps."""

    def observe(self, point: Point, class_id: int, velocity: list[float]) -> None:
        score = point[5]
        self.path.append(point)
        self.velocity = velocity
        self.shown_until_s = math.inf
        self.hits += 1
        self.total_score += score
        if score > self.best_score:
            self.best_score = score
        votes = self.votes
        votes[class_id] = votes.get(class_id, 0.0) + score * score  # Confident views count for more.
        if class_id != self.class_id and votes[class_id] > votes.get(self.class_id, 0.0):
            self.class_id = class_id
        if len(self.path) > 3:
            self._smooth()

    def is_convincing(self, confidence: float) -> bool:
        lasted = self.hits >= _CONFIRMING_HITS and self.path[-1][0] - self.first_s >= _CONFIRMING_S
        if not lasted and not (self.hits >= 2 and self.total_score / self.hits >= (1 + confidence) / 2):
            return False
        return self.best_score >= min(_CONFIRMING_SCORE * confidence, (1 + confidence) / 2)

    def point_at(self, time_s: float) -> Point | None:
        """The box at a time no earlier than the one last asked for, or None where the object is not in view."""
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
        """Pull the last sighting but one towards the line between its neighbours, the more the closer they are."""
        before, middle, after = self.path[-3:]
        pull = 0.75 * math.exp(-(after[0] - before[0]) / 2 / _SMOOTHING_S)
        line = _between(before, after, middle[0])
        for side in (1, 2, 3, 4):
            middle[side] += pull * (line[side] - middle[side])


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
