"""Pictures reduced to their fine structure, which light, shade and a veil of dust leave much the same."""

from typing import NamedTuple

import cv2
import numpy as np

CELL = 4
"""Pixels of a relief to each of a change map."""
FLAT = 128

_LONG_SIDE = 640
_NOISE = 5.0
"""Grey levels. Fainter structure is not amplified to full strength."""
_GAIN = 48
_ALIKE = 0.5
_LEAST_POWER = 0.15
_BOTH_WAYS = 0.12


class Relief(NamedTuple):
    grey: np.ndarray
    detail: np.ndarray
    """Local contrast, evened out, around `FLAT`."""


def relief_of(image: np.ndarray) -> Relief:
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    scale = min(1.0, _LONG_SIDE / max(grey.shape))
    width, height = (max(4, round(side * scale / CELL)) * CELL for side in grey.shape[::-1])
    small = cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA)
    smooth = cv2.GaussianBlur(small.astype(np.float32), (5, 5), 0.9)
    detail = smooth - cv2.blur(smooth, (7, 7))
    strength = cv2.sqrt(cv2.blur(detail * detail, (7, 7)) + _NOISE**2)
    return Relief(cv2.convertScaleAbs(smooth), cv2.convertScaleAbs(detail / strength, alpha=_GAIN, beta=FLAT))


def changes(before: Relief, after: Relief) -> tuple[np.ndarray, np.ndarray]:
    """The cells in which the structure is another, and those of them in which something has moved.

    The hard edge of a shadow is new structure too, but it only darkens or only lightens. A thing that moves
    does both, side by side.
    """
    first, second = ((relief.detail.astype(np.float32) - FLAT) / _GAIN for relief in (before, after))
    first_power, second_power, shared = (
        _around(values, 2) for values in (first**2, second**2, first * second)
    )
    likeness = (shared + 0.02) / (np.sqrt(first_power * second_power) + 0.02)
    changed = (likeness < _ALIKE) & (np.maximum(first_power, second_power) > _LEAST_POWER)
    lighter, darker = (
        _around(cv2.subtract(one.grey, other.grey).astype(np.float32), 3)
        for one, other in ((after, before), (before, after))
    )
    return changed, changed & (np.minimum(lighter, darker) > _BOTH_WAYS * (lighter + darker))


def _around(values: np.ndarray, cells: int) -> np.ndarray:
    means = cv2.resize(values, None, fx=1 / CELL, fy=1 / CELL, interpolation=cv2.INTER_AREA)
    return cv2.blur(means, (cells, cells))
