"""Training pictures at the network's scale, kept in memory as far as they fit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from detectors.datasets import Sample
from detectors.images import read_image
from detectors.network import ModelInfo


class Labelled(NamedTuple):
    image: np.ndarray
    """(H, W, 3) BGR uint8."""
    labels: np.ndarray
    """(N, 6) float32: x1, y1, x2, y2, class id, and 1 where the box is to be ignored."""

    def resized(self, width: int, height: int) -> Labelled:
        if self.image.shape[:2] == (height, width):
            return self
        labels = self.labels.copy()
        labels[:, :4] *= [width / self.image.shape[1], height / self.image.shape[0]] * 2
        # Linear, as the runtimes scale: a smoother filter would train on pictures that they never produce.
        return Labelled(cv2.resize(self.image, (width, height), interpolation=cv2.INTER_LINEAR), labels)


class Pictures:
    def __init__(self, samples: Sequence[Sample], info: ModelInfo, cache_bytes: int) -> None:
        self._samples = samples
        self._info = info
        self._room = cache_bytes
        self._cache: dict[int, Labelled] = {}

    def __len__(self) -> int:
        return len(self._samples)

    def __getitem__(self, index: int) -> Labelled:
        """The result is shared: copy before changing it."""
        if index in self._cache:
            return self._cache[index]
        sample = self._samples[index]
        labels = np.column_stack([sample.boxes, sample.class_ids, sample.ignored]).astype(np.float32)
        size = self._info.picture_size(sample.width, sample.height)
        picture = Labelled(read_image(sample.path), labels).resized(*size)
        if picture.image.nbytes <= self._room:
            self._room -= picture.image.nbytes
            self._cache[index] = picture
        return picture
