"""Laying one picture over another, whatever the camera has done between them."""

import cv2
import numpy as np

from pipeline.measure.flow import flow
from pipeline.measure.machines.relief import FLAT

_GRID = np.stack(np.meshgrid(np.linspace(0.04, 0.96, 14), np.linspace(0.05, 0.95, 8)), -1).reshape(-1, 2)
_AGREEMENT = 0.7
"""Pixels."""
_LEAST_POINTS = 8
_WELL_SPREAD = 30


def camera_move(before: np.ndarray, after: np.ndarray, objects: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """The 3x3 map from `after` to `before`, judged outside `objects`. `shift` is a first guess."""
    guess = np.array([[1, 0, -shift[0]], [0, 1, -shift[1]], [0, 0, 1]])
    points = _GRID * after.shape[::-1]
    within = np.all((points[:, None] > objects[:, :2]) & (points[:, None] < objects[:, 2:]), axis=2)
    inside = np.any(within, axis=-1)
    points = points[~inside] if (~inside).sum() >= 2 * _LEAST_POINTS else points
    moves = flow(aligned(before, guess) if shift.any() else before, after, points, 15, fine=True)
    points, moves = (values[~np.isnan(moves[:, 0])] for values in (points, moves))
    if len(points) < _LEAST_POINTS or np.median(np.abs(moves).max(axis=1)) < 0.05:
        return guess
    if len(points) >= _WELL_SPREAD:
        found, agreeing = cv2.findHomography(points, points - moves, cv2.RANSAC, _AGREEMENT)
    else:
        found, agreeing = cv2.estimateAffinePartial2D(
            points, points - moves, ransacReprojThreshold=_AGREEMENT
        )
        found = None if found is None else np.vstack([found, [0, 0, 1]])
    return guess @ found if found is not None and agreeing.sum() >= _LEAST_POINTS else guess


def aligned(before: np.ndarray, move: np.ndarray, beyond: int = FLAT) -> np.ndarray:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(before, move, before.shape[::-1], flags=flags, borderValue=(beyond,))
