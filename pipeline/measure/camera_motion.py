"""How far the whole picture has shifted, as on a swaying pole or in a pan."""

import cv2
import numpy as np

from pipeline.measure.cells import cell_means
from pipeline.measure.flow import flow

_CELLS = (8, 5)
_GRID = np.stack(np.meshgrid(*((np.arange(count) + 0.5) / count for count in _CELLS)), -1).reshape(-1, 2)
_LEAST_TEXTURE = 1.5
_AGREEMENT = 0.6
"""Thumbnail pixels."""


def camera_shift(before: np.ndarray, after: np.ndarray) -> np.ndarray | None:
    """The shift in fractions of the picture, or None where the background has stayed put."""
    texture = cell_means(cv2.absdiff(after[1:, 1:], after[:-1, :-1]), *_CELLS).ravel()
    textured = texture > _LEAST_TEXTURE
    # Most cameras never move, and this shows it at a fraction of the cost of flow.
    still = cell_means(cv2.absdiff(before, after), *_CELLS).ravel() < 0.25 * texture
    if textured.sum() < 8 or still[textured].mean() > 0.3:
        return None
    extent = np.array(after.shape[::-1])
    moves = flow(before, after, _GRID[textured] * extent)
    moves = moves[~np.isnan(moves[:, 0])]
    if len(moves) < 6:
        return None
    agreeing = np.abs(moves - np.median(moves, axis=0)).max(axis=1) < _AGREEMENT
    return moves[agreeing].mean(axis=0) / extent if agreeing.mean() > 0.4 else None
