"""What every runtime shares: fitting pictures to the network, and boxes back to the pictures."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence

import cv2
import numpy as np
import supervision as sv

from detectors.network import ModelInfo

PAD_GREY = 114
MAX_DETECTIONS = 1000
Padding = tuple[int, int, int, int]
"""Pixels to add at the left, right, top and bottom."""


class NetworkDetector(ABC):
    """A `Detector` over a `Network`."""

    runtime: str
    concurrency = 1
    """How many threads can usefully call `detect` at once."""
    batch_size = 1
    """How many pictures a call should carry, when that many are waiting."""
    varied_shapes = False
    """Set it where pictures come in many shapes, as in a data set, so that none is prepared for."""

    def __init__(self, info: ModelInfo, min_score: float | None) -> None:
        self.info = info
        self.min_score = info.confidence if min_score is None else min_score
        self._names = np.array(info.class_names)

    @property
    def class_names(self) -> Sequence[str]:
        return self.info.class_names

    def detect(self, images: Sequence[np.ndarray]) -> list[sv.Detections]:
        by_size = defaultdict(list)
        for index, image in enumerate(images):
            by_size[self.info.picture_size(image.shape[1], image.shape[0])].append(index)
        results = {}
        for size, indices in by_size.items():
            padding = self.padding(*size)
            found = self._run([_scaled(images[index], size) for index in indices], padding)
            for index, rows in zip(indices, found, strict=True):
                results[index] = self._detections(rows, size, padding, images[index].shape)
        return [results[index] for index in range(len(images))]

    def padding(self, width: int, height: int) -> Padding:
        padded_width, padded_height = self.info.padded_size(width, height)
        across, down = padded_width - width, padded_height - height
        return across // 2, across - across // 2, down // 2, down - down // 2

    @abstractmethod
    def _run(self, pictures: list[np.ndarray], padding: Padding) -> list[np.ndarray]:
        """Final (n, 6) rows, best first, in padded pixels, for BGR pictures of one size."""

    def _detections(
        self, rows: np.ndarray, size: tuple[int, int], padding: Padding, shape: tuple[int, ...]
    ) -> sv.Detections:
        left, _, top, _ = padding
        extent = np.array([shape[1], shape[0]] * 2, np.float32)
        boxes = (
            (rows[:, :4] - np.array([left, top] * 2, np.float32)) * extent / np.array(size * 2, np.float32)
        )
        class_ids = rows[:, 5].astype(int)
        return sv.Detections(
            xyxy=boxes.clip(0, extent),
            confidence=rows[:, 4],
            class_id=class_ids,
            data={"class_name": self._names[class_ids]},
        )


def _scaled(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return image if image.shape[1::-1] == size else cv2.resize(image, size, interpolation=cv2.INTER_LINEAR)
