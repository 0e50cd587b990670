"""Random variations of training pictures: mosaic, scale, shift, mixup, fog, colour and flips."""

from __future__ import annotations

import cv2
import numpy as np

from detectors.paper.blueprint import Blueprint
from detectors.runtimes.base import PAD_GREY
from detectors.training.fog import add_random_fog
from detectors.training.pictures import Labelled, Pictures
from detectors.training.recipe import Recipe

LEAST_VISIBLE = 0.2
"""A box of which less than this share is left on the canvas is dropped."""


class Augmenter:
    def __init__(self, pictures: Pictures, recipe: Recipe, blueprint: Blueprint) -> None:
        self._pictures = pictures
        self._recipe = recipe
        self._info = blueprint.info
        self._size = blueprint.size

    def __call__(self, index: int, strength: float, rng: np.random.Generator) -> Labelled:
        """At strength 0 the picture is exactly what a runtime would give the network."""
        recipe = self._recipe
        if rng.random() < strength * recipe.mosaic:
            picture = self._mosaic(index, strength, rng)
            if rng.random() < strength * recipe.mixup:
                other = self._mosaic(int(rng.integers(len(self._pictures))), strength, rng)
                picture = mix(picture, other, rng.beta(32, 32))
        else:
            picture = self._single(index, strength, rng)
        return mirrored(picture) if rng.random() < strength * recipe.flip else picture

    def _single(self, index: int, strength: float, rng: np.random.Generator) -> Labelled:
        height, width = self._pictures[index].image.shape[:2]
        width, height = self._info.padded_size(width, height)
        tile = self._tile(index, self._zoom(strength, rng), strength, rng)
        dx, dy = rng.uniform(-1, 1, 2) * strength * self._recipe.shift
        left = (width - tile.image.shape[1]) // 2 + round(dx * width)
        top = (height - tile.image.shape[0]) // 2 + round(dy * height)
        return compose(width, height, [(tile, left, top)])

    def _mosaic(self, index: int, strength: float, rng: np.random.Generator) -> Labelled:
        """Four pictures that meet at a random point."""
        zoom = self._zoom(strength, rng)
        x, y = (self._size * (0.5 + zoom * rng.uniform(-0.5, 0.5, 2))).round().astype(int).tolist()
        placed = []
        for corner, chosen in enumerate(rng.permutation([index, *rng.integers(len(self._pictures), size=3)])):
            tile = self._tile(int(chosen), zoom, strength, rng)
            height, width = tile.image.shape[:2]
            placed.append((tile, x if corner % 2 else x - width, y if corner // 2 else y - height))
        return compose(self._size, self._size, placed)

    def _zoom(self, strength: float, rng: np.random.Generator) -> float:
        return 1 + rng.uniform(-1, 1) * strength * self._recipe.scale

    def _tile(self, index: int, zoom: float, strength: float, rng: np.random.Generator) -> Labelled:
        """Colours change before the picture is placed, so that the padding keeps its grey."""
        picture = self._pictures[index]
        height, width = picture.image.shape[:2]
        image, labels = picture.resized(max(1, round(width * zoom)), max(1, round(height * zoom)))
        return Labelled(self.recolour(image, strength, rng), labels)

    def recolour(self, image: np.ndarray, strength: float, rng: np.random.Generator) -> np.ndarray:
        recipe = self._recipe
        if rng.random() < strength * recipe.fog:
            image = add_random_fog(image, rng)
        changes = rng.uniform(-1, 1, 3) * strength * [recipe.hue, recipe.saturation, recipe.brightness]
        return recoloured(image, *changes) if changes.any() else image


def compose(width: int, height: int, placed: list[tuple[Labelled, int, int]]) -> Labelled:
    """Lay pictures on a grey canvas, each at its (left, top), and cut off what sticks out."""
    canvas = np.full((height, width, 3), PAD_GREY, np.uint8)
    rows = []
    for (image, labels), left, top in placed:
        x1, y1 = max(left, 0), max(top, 0)
        x2, y2 = min(left + image.shape[1], width), min(top + image.shape[0], height)
        if x2 > x1 and y2 > y1:
            canvas[y1:y2, x1:x2] = image[y1 - top : y2 - top, x1 - left : x2 - left]
        rows.append(labels + np.array([left, top, left, top, 0, 0], np.float32))
    labels = np.concatenate(rows)
    whole = (labels[:, 2:4] - labels[:, :2]).prod(axis=1)
    labels[:, :4] = labels[:, :4].clip(0, [width, height] * 2)
    sides = labels[:, 2:4] - labels[:, :2]
    enough = (sides.prod(axis=1) >= LEAST_VISIBLE * whole) | (labels[:, 5] > 0)
    return Labelled(canvas, labels[enough & (sides.min(axis=1) >= 0.5)])


def mix(first: Labelled, second: Labelled, share: float) -> Labelled:
    image = cv2.addWeighted(first.image, share, second.image, 1 - share, 0)
    return Labelled(image, np.concatenate([first.labels, second.labels]))


def mirrored(picture: Labelled) -> Labelled:
    labels = picture.labels.copy()
    labels[:, [0, 2]] = picture.image.shape[1] - labels[:, [2, 0]]
    return Labelled(cv2.flip(picture.image, 1), labels)


def recoloured(image: np.ndarray, hue: float, saturation: float, brightness: float) -> np.ndarray:
    """Turn the hue by a share of the circle, and change saturation and brightness by shares of themselves."""
    levels = np.arange(256)
    curves = [(levels + round(180 * hue)) % 180, levels * (1 + saturation), levels * (1 + brightness)]
    table = np.stack(curves, axis=1).round().clip(0, 255).astype(np.uint8)[:, None]
    return cv2.cvtColor(cv2.LUT(cv2.cvtColor(image, cv2.COLOR_BGR2HSV), table), cv2.COLOR_HSV2BGR)
