"""Where each track was last seen and how it was moving. Everything is per second and relative to its size."""

from dataclasses import dataclass

import numpy as np

from trackers.sightings import Sightings, Table

_CENTRE_MEMORY_S = 0.06
_VELOCITY_MEMORY_S = 0.4
_SIZE_MEMORY_S = 0.12
_GROWTH_MEMORY_S = 0.7
_APPEARANCE_MEMORY_S = 0.8
_FLOW_SHARE = 0.3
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
    score: np.ndarray
    hits: np.ndarray
    confirmed: np.ndarray

    @classmethod
    def starting_at(cls, time_s: float, seen: Sightings) -> "Motion":
        count = len(seen.score)
        return cls(
            seen_s=np.full(count, time_s, float),
            centre=seen.centre.copy(),
            log_size=np.log(seen.size),
            velocity=seen.velocity.astype(float),
            growth=np.zeros((count, 1)),
            appearance=seen.appearance.astype(float),
            class_id=seen.class_id.copy(),
            score=seen.score.astype(float),
            hits=np.ones(count, int),
            confirmed=np.zeros(count, bool),
        )

    def expected_log_size(self, time_s: float) -> np.ndarray:
        return self.log_size + self.growth * np.minimum(time_s - self.seen_s, 0.6)[:, None]

    def observe(self, time_s: float, rows: np.ndarray, seen: Sightings) -> None:
        elapsed = (time_s - self.seen_s[rows])[:, None]
        hits = self.hits[rows, None]
        # A score well below the track's usual one, or a close neighbour, means a partial and misleading box.
        trust = (np.minimum(1, seen.score / self.score[rows]) ** 3 * np.where(seen.crowded, 0.4, 1))[:, None]

        def weight(memory_s: float) -> np.ndarray:
            """The share of a new measurement: larger after a long gap, and while there are few."""
            return np.maximum(1 - np.exp(-elapsed * trust / memory_s), 1 / (hits + 1))

        travelled = (seen.centre - self.centre[rows]) / elapsed
        coasted = self.centre[rows] + self.velocity[rows] * elapsed
        velocity = _blend(self.velocity[rows], travelled, weight(_VELOCITY_MEMORY_S))
        self.velocity[rows] = _blend(
            velocity, seen.velocity, trust * _FLOW_SHARE * np.minimum(1, elapsed / 0.2)
        )
        self.centre[rows] = _blend(coasted, seen.centre, weight(_CENTRE_MEMORY_S))

        expected = self.expected_log_size(time_s)[rows]
        log_size = _blend(expected, np.log(seen.size), weight(_SIZE_MEMORY_S))
        grown = ((log_size - self.log_size[rows]).mean(axis=1, keepdims=True) / elapsed).clip(-2, 2)
        self.growth[rows] = _blend(self.growth[rows], grown, 1 - np.exp(-elapsed * trust / _GROWTH_MEMORY_S))
        self.appearance[rows] = _blend(self.appearance[rows], seen.appearance, weight(_APPEARANCE_MEMORY_S))
        self.score[rows] += (1 - np.exp(-elapsed[:, 0])) * (seen.score - self.score[rows])
        self.log_size[rows] = log_size
        self.seen_s[rows] = time_s
        self.hits[rows] += 1


def known(velocity: np.ndarray) -> np.ndarray:
    """Zero where it is unknown."""
    return np.where(np.isnan(velocity), 0.0, velocity)


def _blend(old: np.ndarray, new: np.ndarray, share: np.ndarray) -> np.ndarray:
    """A weighted mean, in which a NaN on either side yields to the other."""
    return np.where(np.isnan(old), new, np.where(np.isnan(new), old, old + share * (new - old)))
