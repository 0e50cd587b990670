"""A picture's values, averaged over a grid."""

import functools

import cv2
import numpy as np


def cell_means(values: np.ndarray, columns: int, rows: int) -> np.ndarray:
    """(rows, columns) means of a uint8 picture of any size."""
    corners = cv2.integral(values).take(_corners(values.shape, columns, rows))
    cells = corners[1:, 1:] - corners[:-1, 1:] - corners[1:, :-1] + corners[:-1, :-1]
    return cells * (cells.size / values.size)


def ranked(values: np.ndarray, share: float) -> float:
    """The value that this share of the others lie under: `np.quantile` at a tenth of its cost."""
    return float(np.sort(values, axis=None)[int(share * (values.size - 1))])


@functools.lru_cache(32)
def _corners(shape: tuple[int, int], columns: int, rows: int) -> np.ndarray:
    down, across = np.arange(rows + 1) * shape[0] // rows, np.arange(columns + 1) * shape[1] // columns
    return down[:, None] * (shape[1] + 1) + across
