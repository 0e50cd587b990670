"""Asking the detector about a frame: whole, and also in tiles or close-ups, where small objects show."""

from concurrent.futures import Future
from dataclasses import dataclass

import cv2
import numpy as np
import supervision as sv

from pipeline.analysis.closeups import Closeups, Sheet
from pipeline.analysis.models import Model
from pipeline.measure.change import has_changed
from pipeline.measure.haze import dehazed
from pipeline.measure.light import brightened
from pipeline.sources.picture import Picture

_TILED_FROM = 5
"""Pictures are tiled when they are this many times wider than the detector's input."""
_TILE = 0.56
"""Of the picture's side. Tiles overlap, so that a small object lies whole in at least one."""
_CORNERS = [(x, y) for y in (0, 1 - _TILE) for x in (0, 1 - _TILE)]
_EDGE = 0.005


@dataclass(frozen=True)
class Question:
    image: np.ndarray
    answers: list[Future[sv.Detections]]
    """For the whole image, then for each tile."""

    def done(self) -> bool:
        return all(answer.done() for answer in self.answers)

    def cancel(self) -> None:
        for answer in self.answers:
            answer.cancel()

    def result(self) -> sv.Detections:
        """In the pixels of `image`. An object may have a box from several views."""
        whole, *tiles = (answer.result() for answer in self.answers)
        if not tiles:
            return whole
        extent = np.array(self.image.shape[1::-1] * 2)
        parts = [whole]
        for found, corner in zip(tiles, _CORNERS, strict=True):
            fractions, origin = found.xyxy / extent, np.array(corner)
            cut = np.hstack(
                [(fractions[:, :2] < _EDGE) & (origin > 0), (fractions[:, 2:] > 1 - _EDGE) & (origin == 0)]
            )
            part = found.select(np.flatnonzero(~cut.any(axis=1)))
            part.xyxy = part.xyxy * _TILE + np.tile(origin, 2) * extent
            parts.append(part)
        return sv.Detections.merge(parts)


@dataclass(frozen=True)
class CloseQuestion(Question):
    closeups: Closeups
    sheet: Sheet | None

    def result(self) -> sv.Detections:
        return self.closeups.merge(self.answers[0].result(), self.sheet)


class Asker:
    def __init__(self, model: Model, size: tuple[int, int], live: bool, may_tile: bool) -> None:
        self._pool = model.pool
        self._live = live
        self._input = model.picture_size(*size)
        self._tiled = may_tile and max(size) >= _TILED_FROM * max(self._input)
        self._tiles: dict[tuple[float, float], tuple[np.ndarray, Future[sv.Detections]]] = {}
        """Each tile's thumbnail and answer, which stands until something in it moves."""
        self._closeups: Closeups | None = None
        if may_tile and model.closeups and "person" in model.class_names:
            self._closeups = Closeups(model.class_names.index("person"), size, self._input, model.confidence)

    def ask(self, picture: Picture, thumbnail: np.ndarray, foggy: bool = False) -> Question:
        restored = dehazed if foggy else brightened
        if self._closeups or not self._tiled:
            image = restored(picture.bgr(self._input))
            answers = [self._pool.submit(image, self._live)]
            if not self._closeups:
                return Question(image, answers)
            sheet = None
            if patches := self._closeups.choose(thumbnail):
                laid_out = self._closeups.lay_out(picture.bgr(), patches, restored)
                sheet = Sheet(patches, self._pool.submit(laid_out, self._live))
                answers.append(sheet.answer)
            return CloseQuestion(image, answers, self._closeups, sheet)
        width, height = self._input
        large = restored(picture.bgr((round(width / _TILE / 2) * 2, round(height / _TILE / 2) * 2)))
        image = cv2.resize(large, self._input, interpolation=cv2.INTER_AREA)
        answers = [self._pool.submit(image, self._live)]
        for corner in _CORNERS:
            small = _crop(thumbnail, corner, *(round(side * _TILE) for side in thumbnail.shape[::-1]))
            if corner not in self._tiles or has_changed(self._tiles[corner][0], small):
                self._tiles[corner] = (
                    small,
                    self._pool.submit(_crop(large, corner, width, height), self._live),
                )
            answers.append(self._tiles[corner][1])
        return Question(image, answers)


def _crop(image: np.ndarray, corner: tuple[float, float], width: int, height: int) -> np.ndarray:
    left, top = image.shape[1] - width if corner[0] else 0, image.shape[0] - height if corner[1] else 0
    return np.ascontiguousarray(image[top : top + height, left : left + width])
