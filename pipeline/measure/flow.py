"""Sparse optical flow between two thumbnails."""

from typing import Any

import cv2
import numpy as np

_SETTINGS: dict[str, Any] = {
    "winSize": (9, 9),
    "maxLevel": 3,
    "criteria": (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03),
}


def flow(before: np.ndarray, after: np.ndarray, points: np.ndarray) -> np.ndarray:
    """How far each of (N, 2) points in `after` has come since `before`; NaN where that cannot be seen."""
    points = points.reshape(-1, 1, 2).astype(np.float32)
    origins, found, _ = cv2.calcOpticalFlowPyrLK(after, before, points, points.copy(), **_SETTINGS)
    return np.where(found.reshape(-1, 1), (points - origins).reshape(-1, 2), np.nan)
