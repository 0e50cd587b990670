"""Telling a cut from movement and from a change of light."""

import cv2
import numpy as np

_UNLIKE = 0.35
_LEAST_DETAIL = 1.0
"""Grey levels. Two featureless pictures share only noise, which proves nothing."""


def is_cut(before: np.ndarray, after: np.ndarray) -> bool:
    """Whether two thumbnails, a moment apart, show different scenes."""
    if cv2.norm(before, after, cv2.NORM_L1) < 6 * before.size:
        return False
    first, second = _detail(before), _detail(after)
    if max(first.std(), second.std()) < _LEAST_DETAIL:
        return False
    # The best match over small shifts, so that a pan is not a cut.
    height, width = first.shape
    middle = second[height // 6 : height - height // 6, width // 6 : width - width // 6]
    return bool(cv2.matchTemplate(first, middle, cv2.TM_CCOEFF_NORMED).max() < _UNLIKE)


def _detail(thumbnail: np.ndarray) -> np.ndarray:
    small = cv2.resize(thumbnail, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA).astype(np.float32)
    return small - cv2.blur(small, (15, 15))
