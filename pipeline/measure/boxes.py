"""How the content of each detected box moves and looks, for the tracker."""

import numpy as np

from pipeline.measure.flow import flow

_SPOTS = np.array([[0.5, 0.5], [0.32, 0.3], [0.68, 0.3], [0.32, 0.65], [0.68, 0.65]], np.float32)
_BANDS = 4
_ACROSS, _DOWN = np.linspace(0.3, 0.7, 5), np.linspace(0.12, 0.88, 4 * _BANDS)
_BAND_MEAN = np.full(20, 1 / 20 / 255, np.float32)


def displacements(before: np.ndarray, after: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """How far each box in `after` has moved since `before`; NaN where that cannot be seen.

    Boxes and results are fractions of the picture.
    """
    if not len(boxes):
        return np.empty((0, 2))
    extent = np.array(after.shape[::-1], np.float32)
    spots = (
        boxes[:, None, :2] + _SPOTS * (boxes[:, None, 2:] - boxes[:, None, :2])
    ) * extent  # (N, spots, 2)
    moves = flow(before, after, spots).reshape(spots.shape)
    counts = (~np.isnan(moves[..., 0])).sum(axis=1)
    # NaN sorts last, so this is the median of the spots that were found.
    medians = np.sort(moves, axis=1)[np.arange(len(boxes)), counts // 2]
    return np.where(counts[:, None] >= 3, medians / extent, np.nan)


def appearances(image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """The colours, from 0 to 1, of a few bands down each box. Boxes are fractions of the picture."""
    height, width = image.shape[:2]
    across = boxes[:, :1] + _ACROSS * (boxes[:, 2:3] - boxes[:, :1])
    down = boxes[:, 1:2] + _DOWN * (boxes[:, 3:] - boxes[:, 1:2])
    columns = (across * width).astype(int).clip(0, width - 1)
    rows = (down * height).astype(int).clip(0, height - 1)
    samples = image.reshape(-1, 3).take(rows[:, :, None] * width + columns[:, None, :], axis=0)
    return (_BAND_MEAN @ samples.reshape(len(boxes), _BANDS, len(_BAND_MEAN), 3)).reshape(
        len(boxes), _BANDS * 3
    )
