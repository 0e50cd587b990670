"""When sightings prove a track to be a real object of its own.

Score thresholds are multiples of `confidence`, the score from which the model is usually right.
"""

import numpy as np

from trackers.sightings import Sightings

WEAK = 0.4
"""Detections are useful down to this: they can continue a track."""
NEEDED = 0.3

_STARTING = 0.6
_NEUTRAL = 1.2
_CONFIDENT = 1.8
_ECHO_STARTING = 2.2
_ECHO_DISCOUNT = 0.5
_TRAVEL_CREDIT = 0.1
"""Added to the score of what keeps moving, since false detections tend to stay put."""
_MISS_COST = 0.2
_INDEPENDENT_S = 0.2


def confident_score(confidence: float) -> float:
    return _raised(confidence, _CONFIDENT)


def may_start(seen: Sightings, confidence: float) -> np.ndarray:
    return seen.score >= np.where(seen.echo, _raised(confidence, _ECHO_STARTING), _STARTING * confidence)


def gained(seen: Sightings, paces: np.ndarray, step_s: float | None, confidence: float) -> np.ndarray:
    """From about -1 to 1 for each sighting. `paces` are in box sizes a second."""
    neutral = _raised(confidence, _NEUTRAL)
    credit = (seen.score + _TRAVEL_CREDIT * np.minimum(paces, 1)) * np.where(seen.echo, _ECHO_DISCOUNT, 1)
    return _weight(step_s) * (credit - neutral) / (1 - neutral)


def lost(step_s: float | None) -> float:
    """What a missed detection costs."""
    return _weight(step_s) * _MISS_COST


def _raised(confidence: float, multiple: float) -> float:
    """For a model whose scores run high, the same step is measured towards 1 instead."""
    return confidence + (multiple - 1) * min(confidence, (1 - confidence) / 3)


def _weight(step_s: float | None) -> float:
    """Neighbouring frames repeat a detector's mistakes, so each counts for less."""
    return 0.5 if step_s is None else min(1.0, step_s / _INDEPENDENT_S)
