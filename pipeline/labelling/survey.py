"""The first pass: a small signature of each frame that could be worth labelling."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from pipeline.labelling.footage import Footage, Moment

MAX_CANDIDATES = 20_000
NOTICEABLE = 5.0
"""The least distance between signatures that is more than noise: about one small object, moved."""

_GRID = (48, 27)
_NOISE = 3.0
_BLANK = 2.0
_LIGHT_SHARE = 0.15


@dataclass(frozen=True, slots=True, eq=False)
class Candidate:
    footage: Footage
    index: int
    time_s: float
    signature: np.ndarray


class Survey:
    """Collects candidates in order. However long the footage, it keeps at most MAX_CANDIDATES."""

    def __init__(self) -> None:
        self.candidates: list[Candidate] = []
        self.lengths_s: dict[Footage, float] = {}

    def add(self, footage: Footage, moments: Iterable[Moment]) -> None:
        for moment in moments:
            self.lengths_s[footage] = moment.time_s
            small = cv2.resize(
                moment.picture.grey((_GRID[0] * 4, _GRID[1] * 4)), _GRID, interpolation=cv2.INTER_AREA
            )
            if small.std() < _BLANK:
                continue
            signature = _signature(small)
            if not self.candidates or distances(self.candidates[-1].signature, signature) >= NOTICEABLE:
                self.candidates.append(Candidate(footage, moment.index, moment.time_s, signature))
                if len(self.candidates) > MAX_CANDIDATES:
                    self._thin()

    def _thin(self) -> None:
        """Drop a quarter, from where candidates lie closest in time, so that quiet hours keep their few."""
        before, middle, after = self.candidates[:-2:2], self.candidates[1:-1:2], self.candidates[2::2]
        gaps = [
            last.time_s - first.time_s if first.footage is last.footage else np.inf
            for first, last in zip(before, after, strict=True)
        ]
        # Equal gaps are the rule in busy footage. Shuffled, they thin all of it alike.
        order = np.lexsort((np.random.default_rng(0).random(len(gaps)), np.round(gaps, 2)))
        dropped = {middle[index] for index in order[: len(self.candidates) // 4]}
        self.candidates = [candidate for candidate in self.candidates if candidate not in dropped]


def distances(signatures: np.ndarray, other: np.ndarray) -> np.ndarray:
    """From one or many signatures to another. Differences that noise could cause count for nothing."""
    excess = np.maximum(np.abs(signatures.astype(np.int16) - other) - int(_NOISE), 0).astype(np.float32)
    return np.sqrt(np.einsum("...i,...i", excess, excess))


def _signature(small: np.ndarray) -> np.ndarray:
    """Mostly local contrast, so that objects count for more than a passing cloud."""
    grey = small.astype(np.float32)
    light = cv2.blur(grey, (9, 9))
    return np.rint(grey - light + _LIGHT_SHARE * (light - 128)).clip(-127, 127).astype(np.int8).ravel()
