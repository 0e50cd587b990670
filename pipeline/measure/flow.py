"""Sparse optical flow between two small pictures."""

import cv2
import numpy as np

_UNTIL = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS
_ROUGH, _FINE = (_UNTIL, 8, 0.03), (_UNTIL, 30, 0.01)


def flow(
    before: np.ndarray, after: np.ndarray, points: np.ndarray, window: int = 9, fine: bool = False
) -> np.ndarray:
    """How far each of (N, 2) points in `after` has come since `before`; NaN where that cannot be seen."""
    points = points.reshape(-1, 1, 2).astype(np.float32)
    origins, found, _ = cv2.calcOpticalFlowPyrLK(
        after, before, points, points.copy(), winSize=(window, window), criteria=_FINE if fine else _ROUGH
    )
    return np.where(found.reshape(-1, 1), (points - origins).reshape(-1, 2), np.nan)
