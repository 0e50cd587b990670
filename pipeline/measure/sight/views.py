"""What a camera has been looking at, and how a new picture compares with it."""

from dataclasses import dataclass, field
from typing import Literal

import cv2
import numpy as np

from pipeline.measure.cells import ranked
from pipeline.measure.sight.reading import Reading
from pipeline.measure.sight.visibility import ClearView

Likeness = Literal["same", "faded", "covered", "other"]

_GRID = (8, 5)
_LEAST_ENERGY = 0.3
_LEAST_CELLS = 6
_REACH = (16, 8)
_SWAY = (3, 2)
"""Pixels of the 80x48 miniature: a shift of under about 5% of the picture is not a move."""
_MEMORY_S = 30.0
_CREEP_EVERY_S = 10.0


def pattern_of(reading: Reading) -> np.ndarray:
    """The picture without its lighting, and without the strips where on-screen text usually stands."""
    levels = reading.miniature[4:-4].astype(np.float32)
    return levels - cv2.blur(levels, (7, 7))


@dataclass(eq=False)
class KnownView:
    number: int
    first: np.ndarray
    """The pattern when the view was new, against which a slow drift shows."""
    recent: np.ndarray
    """The background, which follows the light."""
    sharpness: float
    clear: ClearView = field(default_factory=ClearView)
    seen_s: float = 0.0
    creep_due_s: float = _CREEP_EVERY_S

    @classmethod
    def of(cls, number: int, reading: Reading) -> "KnownView":
        pattern = pattern_of(reading)
        return cls(number, pattern, pattern.copy(), reading.sharpness)

    def compare(self, pattern: np.ndarray) -> Likeness:
        known, now = _cells(self.recent * self.recent), _cells(pattern * pattern)
        telling = known > _LEAST_ENERGY
        if (count := np.count_nonzero(telling)) < _LEAST_CELLS:
            return "same"
        known, now, shared = known[telling], now[telling], _cells(self.recent * pattern)[telling]
        agreeing, contrast = shared > 0.5 * np.sqrt(known * now) + 1e-3, np.sqrt(now / known)
        share = np.count_nonzero(agreeing) / count
        if self.seen_s >= self.creep_due_s:
            if _placement(self.first, pattern) == "other":
                return "other"
            self.creep_due_s = self.seen_s + _CREEP_EVERY_S
        if share >= 0.75:
            return "same"
        if np.count_nonzero(~agreeing & (contrast < 0.25)) / count >= 0.45:
            # Fog dims even what it leaves visible. A cover leaves that as it was, or leaves nothing.
            return "faded" if share >= 0.15 and ranked(contrast[agreeing], 0.5) < 0.6 else "covered"
        return _placement(self.recent, pattern) or ("same" if share >= 0.2 else "other")

    def learn(self, reading: Reading, pattern: np.ndarray, step_s: float) -> None:
        self.seen_s += step_s
        weight = step_s / min(self.seen_s + 1, _MEMORY_S)
        cv2.accumulateWeighted(pattern, self.recent, weight)
        self.sharpness += (reading.sharpness - self.sharpness) * weight
        self.clear.learn(reading, step_s)

    def is_shown_by(self, pattern: np.ndarray) -> bool:
        """Positive proof, as is needed to return to a view."""
        placements = _placement(self.first, pattern), _placement(self.recent, pattern)
        return "same" in placements and "other" not in placements


def _cells(values: np.ndarray) -> np.ndarray:
    return cv2.resize(values, _GRID, interpolation=cv2.INTER_AREA)


def _placement(known: np.ndarray, pattern: np.ndarray) -> Literal["same", "other"] | None:
    """Whether the pattern is found in its place or elsewhere. None if it is found nowhere."""
    across, down = _REACH
    # Flattened, so that a faint background counts as much as a bright vehicle.
    known, pattern = (values / (np.abs(values) + 1) for values in (known, pattern))
    fits = cv2.matchTemplate(known, pattern[down:-down, across:-across], cv2.TM_CCOEFF_NORMED)
    in_place = fits[down - _SWAY[1] : down + _SWAY[1] + 1, across - _SWAY[0] : across + _SWAY[0] + 1].max()
    if fits.max() > max(0.45, in_place + 0.1):
        return "other"
    return "same" if in_place > 0.35 else None
