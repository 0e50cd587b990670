"""One spell of a machine in view."""

import math
from dataclasses import dataclass, field

import numpy as np

from trackers.machines.movement import Movement
from trackers.track import Track

_SAME_COLOUR = 0.2
"""The difference of colour, from 0 to 1, that one machine shows from two sides."""
_COLOUR_MEMORY_S = 20.0
_HEADING_MEMORY_S = 1.0
_PLACE_SHARE = 0.1
_DISTURBED = 0.15
_NEAR_EDGE = 0.25
"""Of its size. Detectors' boxes stop short of the edge, and lose a machine before it has quite gone."""
_SLIPS = 2


@dataclass(slots=True, eq=False)
class Machine:
    track: Track
    box: np.ndarray
    """In the steadied picture."""
    place: np.ndarray
    """Its mean box while at rest, since the last shows only a part of one that was being hidden."""
    colours: np.ndarray | None
    entered_s: float
    detected_s: float
    seen_s: float
    """When it was last detected, or found undisturbed."""
    movement: Movement = field(default_factory=Movement)
    heading: np.ndarray = field(default_factory=lambda: np.zeros(2))
    edges: np.ndarray = field(default_factory=lambda: np.zeros(4, bool))
    """The picture's left, top, right and bottom, if it is near them."""
    came_by_edge: bool = False

    passed: bool = False
    """Whether something is moving over it or beside it."""
    slips: int = 0
    """Sightings in a row that show the whole of it away from its place."""
    misses: int = 0
    disturbance: float = 0.0
    """How much of its place has changed since it was detected."""

    lost_travelling: bool = False
    absent_s: float = 0.0
    """How long the camera has seen its place without it."""
    closed: bool = False
    """Whether its track's end has been told."""

    @classmethod
    def at(cls, time_s: float, box: np.ndarray) -> "Machine":
        return cls(Track(time_s, time_s), box, box, None, time_s, time_s, time_s)

    @property
    def undisturbed(self) -> bool:
        return self.disturbance < _DISTURBED

    @property
    def anchored(self) -> bool:
        """Then its box is not believed: detectors box it with what passes, or box only what shows."""
        return self.track.confirmed and self.passed and self.movement.resting and not self.has_slipped

    @property
    def has_slipped(self) -> bool:
        return self.slips >= _SLIPS

    @property
    def drift(self) -> np.ndarray:
        """The recent velocity of its box, in its own sizes a second."""
        return self.heading / math.sqrt(area(self.box))

    @property
    def drove_off(self) -> bool:
        return self.lost_travelling and bool((np.r_[-self.heading, self.heading][self.edges] > 0).any())

    def observe(self, time_s: float, box: np.ndarray, score: float, colours: np.ndarray) -> None:
        self.slips = self.slips + 1 if self.movement.resting and _is_moved_whole(self.place, box) else 0
        if self.anchored and self.colours is not None:
            box, colours = self.place, self.colours
        elapsed_s, step = time_s - self.seen_s, (box - self.box).reshape(2, 2).mean(axis=0)
        # Cameras cannot wait for the next sighting, so their boxes run on.
        velocity = step / elapsed_s if self.movement.travelling and elapsed_s else np.zeros(2)
        self.track.observe([time_s, *box.tolist(), score], velocity.tolist())
        if elapsed_s:
            fresh = 1 - math.exp(-elapsed_s / _HEADING_MEMORY_S)
            self.heading = self.heading + fresh * (step / elapsed_s - self.heading)
        share = max(1 / self.track.hits, 1 - math.exp((self.detected_s - time_s) / _COLOUR_MEMORY_S))
        self.colours = colours if self.colours is None else self.colours + share * (colours - self.colours)
        self.place = self.place + (max(share, _PLACE_SHARE) if self.movement.resting else 1) * (
            box - self.place
        )
        self.box, self.detected_s, self.seen_s, self.misses, self.disturbance = box, time_s, time_s, 0, 0.0

    def note_edges(self, offset: np.ndarray, size: tuple[int, int]) -> None:
        clearances = np.r_[self.box[:2] + offset, size - self.box[2:] - offset]
        self.edges = clearances < _NEAR_EDGE * math.sqrt(area(self.box))

    def overlaps(self, box: np.ndarray) -> list[tuple[float, float]]:
        return [overlap(self.box, box), overlap(self.place, box)]

    def unlikeness(self, colours: np.ndarray | None) -> float:
        """Under 1 for its own colours."""
        if colours is None or self.colours is None:
            return 0.9
        # Tint tells makers apart, while brightness changes with the light and the load.
        difference = (self.colours - colours).reshape(-1, 3).mean(axis=0)
        return float(np.ptp(difference) + abs(difference.mean()) / 4) / _SAME_COLOUR


def overlap(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """Their common area as a share of both together, and as a share of the smaller."""
    sides = np.minimum(first[2:], second[2:]) - np.maximum(first[:2], second[:2])
    shared, areas = float(np.maximum(sides, 0).prod()), (area(first), area(second))
    return shared / (sum(areas) - shared), shared / min(areas)


def area(box: np.ndarray) -> float:
    return max(1.0, float((box[2] - box[0]) * (box[3] - box[1])))


def _is_moved_whole(before: np.ndarray, after: np.ndarray) -> bool:
    near, far = (after - before).reshape(2, 2) / math.sqrt(area(before))
    return bool(np.abs(far - near).max() < 0.15 and math.hypot(*(near + far)) / 2 > 0.2)
