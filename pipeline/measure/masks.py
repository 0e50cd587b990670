"""Areas of the picture to ignore."""

from collections.abc import Sequence

import cv2
import numpy as np

Polygon = Sequence[tuple[float, float]]


class Masks:
    def __init__(self, polygons: Sequence[Polygon], size: tuple[int, int]) -> None:
        self._open = np.ones(size[::-1], np.uint8)
        for polygon in polygons:  # One by one, or overlaps would cancel.
            cv2.fillPoly(self._open, [np.round(polygon).astype(np.int32)], (0,))
        self._small: np.ndarray | None = None

    def keeps(self, boxes: np.ndarray) -> np.ndarray:
        """Whether each box's centre is outside every mask."""
        height, width = self._open.shape
        x, y = ((boxes[:, :2] + boxes[:, 2:]) / 2).astype(int).clip(0, (width - 1, height - 1)).T
        return self._open[y, x] > 0

    def watched(self, thumbnail: np.ndarray) -> np.ndarray:
        """Zero at the thumbnail's masked pixels."""
        if self._small is None:
            self._small = cv2.resize(self._open, thumbnail.shape[::-1], interpolation=cv2.INTER_NEAREST)
        return self._small
