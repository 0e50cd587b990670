"""Where each track was last seen and how it was moving. Everything is per second and relative to its size."""

from dataclasses import dataclass

import numpy as np

from trackers.sightings import Sightings, Table

_VELOCITY_MEMORY_S = 0.4
_SIZE_MEMORY_S = 0.12
_GROWTH_MEMORY_S = 0.7
_APPEARANCE_MEMORY_S = 0.8
_FLOW_SHARE = 0.4
"""How far the velocity measured in the picture is trusted over that between boxes."""


@dataclass
class Motion(Table):
    seen_s: np.ndarray
    centre: np.ndarray
    log_size: np.ndarray
    velocity: np.ndarray
    """NaN until it is known."""
    growth: np.ndarray
    appearance: np.ndarray
    class_id: np.ndarray
    hits: np.ndarray

    @classmethod
    def starting_at(cls, time_s: float, seen: Sightings) -> "Motion":
        count = len(seen.score)
        return cls(
            seen_s=np.full(count, time_s),
            centre=seen.centre,
            log_size=np.log(seen.size),
            velocity=seen.velocity,
            growth=np.zeros((count, 1)),
            appearance=seen.appearance,
            class_id=seen.class_id,
            hits=np.ones(count, int),
        )

    def expected_log_size(self, time_s: float) -> np.ndarray:
        return self.log_size + self.growth * np.minimum(time_s - self.seen_s, 0.6)[:, None]

    def observe(self, time_s: float, rows: np.ndarray, seen: Sightings) -> None:
        elapsed = (time_s - self.seen_s[rows])[:, None]
        hits = self.hits[rows, None]

        def weight(memory_s: float) -> np.ndarray:
            """The share of a new measurement: larger after a long gap, and while there are few."""
            return np.maximum(1 - np.exp(-elapsed / memory_s), 1 / (hits + 1))

        travelled = (seen.centre - self.centre[rows]) / elapsed
        velocity = _blend(self.velocity[rows], travelled, weight(_VELOCITY_MEMORY_S))
        self.velocity[rows] = _blend(velocity, seen.velocity, _FLOW_SHARE * np.minimum(1, elapsed / 0.2))

        expected = self.expected_log_size(time_s)[rows]
        log_size = _blend(expected, np.log(seen.size), weight(_SIZE_MEMORY_S))
        grown = ((log_size - self.log_size[rows]).mean(axis=1, keepdims=True) / elapsed).clip(-2, 2)
        self.growth[rows] = _blend(self.growth[rows], grown, 1 - np.exp(-elapsed / _GROWTH_MEMORY_S))
        self.appearance[rows] = _blend(self.appearance[rows], seen.appearance, weight(_APPEARANCE_MEMORY_S))
        self.log_size[rows] = log_size
        self.centre[rows] = seen.centre
        self.seen_s[rows] = time_s
        self.hits[rows] += 1


def _blend(old: np.ndarray, new: np.ndarray, share: np.ndarray) -> np.ndarray:
    """A weighted mean, in which a NaN on either side yields to the other."""
    return np.where(np.isnan(old), new, np.where(np.isnan(new), old, old + share * (new - old)))
