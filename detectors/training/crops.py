"""Small square views around objects. They cost far less than whole pictures, and favour rare classes."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from detectors.datasets import Sample
from detectors.training.augmentation import Augmenter, compose, mirrored
from detectors.training.pictures import Labelled, Pictures
from detectors.training.recipe import Recipe

_ANYWHERE = 0.12
"""The share of views that aim at no object, and so teach what the background is."""
_BALANCE = 0.7
"""0 would draw every object equally often, and 1 every class."""
_SMALLEST_SIDE = 14
_STRETCH = 0.12
_WORTH_FILLING = 56
_LEAST_VISIBLE = 0.35


class Cropper:
    def __init__(
        self, samples: Sequence[Sample], pictures: Pictures, augmenter: Augmenter, recipe: Recipe
    ) -> None:
        self._pictures = pictures
        self._augmenter = augmenter
        self._recipe = recipe
        self._objects = np.array(
            [
                (index, row, sample.class_ids[row])
                for index, sample in enumerate(samples)
                for row in np.flatnonzero(~sample.ignored)
            ]
        )
        # One view shows much of a crowd, so each of its members is drawn less often.
        _, crowd, sizes = np.unique(self._objects[:, [0, 2]], axis=0, return_inverse=True, return_counts=True)
        weights, class_ids = sizes[crowd] ** -0.5, self._objects[:, 2]
        weights /= np.bincount(class_ids, weights)[class_ids] ** _BALANCE
        self._ladder = np.cumsum(weights) / weights.sum()

    def __call__(self, side: int, strength: float, rng: np.random.Generator) -> Labelled:
        first = self._view(side, side, strength, rng)
        height, width = first.image.shape[:2]
        spare_x, spare_y = side - width, side - height
        if max(spare_x, spare_y) < _WORTH_FILLING:
            placed = [(first, int(rng.integers(spare_x + 1)), int(rng.integers(spare_y + 1)))]
        else:
            across = spare_x > spare_y
            second = self._view(spare_x if across else side, side if across else spare_y, strength, rng)
            one, other = (first, second) if rng.random() < 0.5 else (second, first)
            left, top = (one.image.shape[1], 0) if across else (0, one.image.shape[0])
            placed = [(one, 0, 0), (other, left, top)]
        picture = compose(side, side, placed)
        return mirrored(picture) if rng.random() < self._recipe.flip else picture

    def _view(self, width: int, height: int, strength: float, rng: np.random.Generator) -> Labelled:
        """At most this large, and holding the whole of one object if it can."""
        low, high = self._recipe.zoom
        if rng.random() < _ANYWHERE:
            picture, row = self._pictures[int(rng.integers(len(self._pictures)))], None
        else:
            index, row, _ = self._objects[np.searchsorted(self._ladder[:-1], rng.random())]
            picture = self._pictures[int(index)]
            size = np.maximum(picture.labels[row, 2:4] - picture.labels[row, :2], 1)
            high = float(np.clip(1.1 * min(width / size[0], height / size[1]), low, high))
            low = float(np.clip(_SMALLEST_SIDE / size.max(), low, high))
        zoom = np.exp(
            rng.uniform(np.log(low), np.log(high)) + rng.uniform(-1, 1) * _STRETCH * np.array([1, -1]) / 2
        )
        extent = np.maximum(np.round(zoom * picture.image.shape[1::-1]), 1).astype(int)
        picture = picture.resized(*extent.tolist())

        window = np.minimum(extent, (width, height))
        ends = np.stack([np.zeros(2), extent - window])
        if row is not None:
            box = picture.labels[row]
            ends = np.sort([box[2:4] - window, box[:2]], axis=0).clip(0, extent - window)
        left, top = np.round(rng.uniform(ends[0], ends[1])).astype(int).tolist()
        width, height = window.tolist()
        image, labels = compose(width, height, [(_cut_ignored(picture, left, top, window), -left, -top)])
        if rng.random() < strength * self._recipe.blur:
            image = _blurred(image, rng.uniform(1.3, 2.5))
        return Labelled(self._augmenter.recolour(image, strength, rng), labels)


def _cut_ignored(picture: Labelled, left: int, top: int, window: np.ndarray) -> Labelled:
    """A wheel or a sleeve at the view's edge is neither an object nor background."""
    labels = picture.labels.copy()
    inside = (labels[:, :4] - [left, top] * 2).clip(0, np.tile(window, 2))
    visible, whole = ((boxes[:, 2:4] - boxes[:, :2]).prod(axis=1) for boxes in (inside, labels))
    labels[visible < _LEAST_VISIBLE * whole, 5] = 1
    return Labelled(picture.image, labels)


def _blurred(image: np.ndarray, factor: float) -> np.ndarray:
    """As a camera of lower resolution would have seen it."""
    height, width = image.shape[:2]
    small = (max(1, round(width / factor)), max(1, round(height / factor)))
    return cv2.resize(cv2.resize(image, small, interpolation=cv2.INTER_AREA), (width, height))
