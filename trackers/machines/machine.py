"""One spell of a machine in view, and how well a sighting or a later spell fits it."""

import math
from dataclasses import dataclass, field

import numpy as np

from trackers.machines.movement import Movement
from trackers.track import Track

_SAME_COLOUR = 0.1
"""The mean difference of the colours, from 0 to 1, that one machine shows from two sides."""
_MEMORY_S = 20.0
_DISTURBED = 0.15
_PLACE_SHARE = 0.1


@dataclass(slots=True, eq=False)
class Machine:
    track: Track
    box: np.ndarray
    """In the steadied picture."""
    colours: np.ndarray | None
    entered_s: float
    detected_s: float
    seen_s: float
    """When it was last detected, or found undisturbed."""
    place: np.ndarray | None = None
    """Its mean box while at rest, since the last shows only a part of one that was being hidden."""
    came_by_edge: bool = False
    at_edge: bool = False
    misses: int = 0
    disturbance: float = 0.0
    """How much of its place has changed since it was detected."""
    passed: bool = False
    """Whether something else is moving over it or beside it."""
    absent_s: float = 0.0
    """How long the camera has seen its place without it."""
    lost_travelling: bool = False
    closed: bool = False
    """Whether its end needs no more telling."""
    movement: Movement = field(default_factory=Movement)

    def observe(self, time_s: float, box: np.ndarray, score: float, colours: np.ndarray) -> None:
        if self.anchored and self.place is not None and self.colours is not None:
            # Detectors box it together with what passes, or box only the part that shows.
            box, colours = self.place, self.colours
        velocity = np.zeros(2)  # Cameras cannot wait for the next sighting, so their boxes run on.
        if self.movement.travelling and time_s > self.seen_s:
            velocity = (box - self.box).reshape(2, 2).mean(axis=0) / (time_s - self.seen_s)
        self.track.observe([time_s, *box.tolist(), score], velocity.tolist())
        share = max(1 / self.track.hits, 1 - math.exp((self.detected_s - time_s) / _MEMORY_S))
        self.colours = colours if self.colours is None else self.colours + share * (colours - self.colours)
        is_fresh = self.place is None or not self.movement.resting
        self.place = box if is_fresh else self.place + max(share, _PLACE_SHARE) * (box - self.place)
        self.box, self.detected_s, self.seen_s, self.misses, self.disturbance = box, time_s, time_s, 0, 0.0

    @property
    def undisturbed(self) -> bool:
        return self.disturbance < _DISTURBED

    @property
    def anchored(self) -> bool:
        return self.track.confirmed and self.passed and self.movement.resting

    @property
    def drove_off(self) -> bool:
        return self.at_edge and self.lost_travelling

    def overlaps(self, box: np.ndarray) -> list[tuple[float, float]]:
        return [overlap(own, box) for own in (self.box, self.place) if own is not None]

    def unlikeness(self, colours: np.ndarray | None) -> float:
        """Under 1 for its own colours."""
        if colours is None or self.colours is None:
            return 0.9
        # Tint tells makers apart, while brightness changes with the light and the load.
        own, other = self.colours.reshape(-1, 3), colours.reshape(-1, 3)
        difference = own.mean(axis=0) - other.mean(axis=0)
        return float(np.ptp(difference) + abs(difference.mean()) / 4) / _SAME_COLOUR / 2


def overlap(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """Their common area as a share of both together, and as a share of the smaller."""
    shared = float(
        np.maximum(np.minimum(first[2:], second[2:]) - np.maximum(first[:2], second[:2]), 0).prod()
    )
    areas = area(first), area(second)
    return shared / (sum(areas) - shared), shared / min(areas)


def area(box: np.ndarray) -> float:
    return max(1.0, float((box[2] - box[0]) * (box[3] - box[1])))
