"""Pictures reduced to their fine structure, which light, shade and a veil of dust leave much the same."""

import cv2
import numpy as np

_LONG_SIDE = 640
_NOISE = 5.0
"""Grey levels. Fainter structure is not amplified to full strength."""
_GAIN = 48
FLAT = 128
CELL = 4
"""Pixels of a relief to each of a change map."""
_UNLIKE = 0.5


def relief_of(image: np.ndarray) -> np.ndarray:
    """Local contrast, evened out, around a grey of `FLAT`."""
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    scale = min(1.0, _LONG_SIDE / max(grey.shape))
    width, height = (max(4, round(side * scale / CELL)) * CELL for side in grey.shape[::-1])
    smooth = cv2.GaussianBlur(
        cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA).astype(np.float32), (5, 5), 0.9
    )
    detail = smooth - cv2.blur(smooth, (7, 7))
    strength = cv2.sqrt(cv2.blur(detail * detail, (7, 7)) + _NOISE**2)
    return cv2.convertScaleAbs(detail / strength, alpha=_GAIN, beta=FLAT)


def changes(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The cells in which the structure is another, and not merely fainter or stronger."""
    first, second = ((relief.astype(np.float32) - FLAT) / _GAIN for relief in (before, after))
    first_power, second_power, shared = (
        _cells(product) for product in (first * first, second * second, first * second)
    )
    likeness = (shared + 0.02) / (np.sqrt(first_power * second_power) + 0.02)
    return (likeness < 1 - _UNLIKE) & (np.maximum(first_power, second_power) > 0.15)


def _cells(values: np.ndarray) -> np.ndarray:
    return cv2.blur(cv2.resize(values, None, fx=1 / CELL, fy=1 / CELL, interpolation=cv2.INTER_AREA), (2, 2))
