"""A visibility score and band, from one reading and from what the view looks like when it is clear."""

import math
from dataclasses import dataclass

from pipeline.measure.conditions import Band
from pipeline.measure.sight.reading import Reading

_FLOORS: dict[Band, float] = {"clear": 0.75, "reduced": 0.5, "poor": 0.25, "severe": 0.0}
_MARGIN = 0.04
"""How far past a band's edge the score must go to leave it."""

_HALF_CLARITY, _STEEPNESS = 0.9, 1.8
_USUAL_CLARITY = 3.0
"""That of a typical road on a clear day."""
_PLAIN_CLARITY, _PLAIN_DETAIL = 2.2, 0.8
_NIGHT_LEVEL, _DAY_LEVEL = 60, 80
_VEILED_LEVEL = 128
"""Cameras expose a plain surface to mid-grey, so a featureless picture that is brighter is veiled."""
_FOG_SKYWARD = 0.35

_TRUSTED_S = 20.0
_RISING_S, _FADING_S = 120.0, 6 * 3600.0


@dataclass
class ClearView:
    """The distant detail that one view shows in clear daylight."""

    detail: float = 0.0
    seen_s: float = 0.0

    def learn(self, reading: Reading, step_s: float) -> None:
        if reading.level < _NIGHT_LEVEL or _score(_clarity(reading)) < _FLOORS["clear"]:
            return
        detail = _far_detail(reading)
        self.seen_s += step_s
        # Slow to forget, so that a fog which thickens slowly does not become the norm.
        memory_s = _FADING_S if detail < self.detail and self.seen_s > _TRUSTED_S else _RISING_S
        self.detail += (detail - self.detail) * step_s / min(self.seen_s, memory_s)


def judge(reading: Reading, clear: ClearView, band: Band = "unknown") -> tuple[Band, float]:
    """The band and score. The present `band` is kept while the score stays near it."""
    clarity, trust = _clarity(reading), min(1.0, clear.seen_s / _TRUSTED_S)
    kept = _far_detail(reading) / clear.detail if clear.detail else 1.0
    if _NIGHT_LEVEL <= reading.level < _VEILED_LEVEL and 0 < clear.detail < _PLAIN_DETAIL:
        # A view known to be plain: encoders smooth its grain away at will, and fog would brighten it.
        clarity, kept = max(clarity, 0.9 * _PLAIN_CLARITY), 1.0
    score = _score(clarity ** (1 - trust / 2) * (_USUAL_CLARITY * min(kept, 1.5)) ** (trust / 2))
    found = band if band in (_band(score - _MARGIN), _band(score + _MARGIN)) else _band(score)
    bare = not is_bright(reading) and reading.skyward < _FOG_SKYWARD
    glare = reading.burnt > 0.2 and reading.shadows > 0.6
    # Each of these would explain a lack of detail as well as fog does.
    if found != "clear" and (reading.level < _NIGHT_LEVEL or glare or (bare and kept > 0.5)):
        return "unknown", score
    return found, score


def is_bright(reading: Reading) -> bool:
    """As bright as a veil of fog."""
    return reading.level >= _VEILED_LEVEL


def _clarity(reading: Reading) -> float:
    # Fog takes more from the distance than from the foreground, unlike a soft lens or a dull day.
    clarity = _far_detail(reading) / math.sqrt(reading.near_detail + 0.1)
    # It also leaves nothing in the distance black.
    clarity *= math.sqrt(min(1.0, reading.shadows / 0.5)) + _ramp(reading.shadows, 0.75, 0.9)
    # Bare asphalt has little contrast too, but shows its grain right across the picture.
    plain = (
        _ramp(reading.grain / reading.level, 0.003, 0.0042)
        * _ramp(reading.near_detail, 1.5, 1.0)
        * _ramp(reading.level, _NIGHT_LEVEL - 10, _NIGHT_LEVEL + 10)
        * _ramp(reading.level, _VEILED_LEVEL + 15, _VEILED_LEVEL - 5)
        * _ramp(reading.skyward, _FOG_SKYWARD + 0.05, _FOG_SKYWARD - 0.05)
    )
    return clarity + 0.9 * plain * max(0.0, _PLAIN_CLARITY - clarity)


def _far_detail(reading: Reading) -> float:
    return reading.far_detail * min(3.0, max(1.0, _DAY_LEVEL / reading.level)) + 0.02


def _score(clarity: float) -> float:
    return 1 - 1 / (1 + math.pow(clarity / _HALF_CLARITY, _STEEPNESS))


def _band(score: float) -> Band:
    return next((band for band, floor in _FLOORS.items() if score >= floor), "severe")


def _ramp(value: float, zero: float, one: float) -> float:
    return min(1.0, max(0.0, (value - zero) / (one - zero)))
