"""Finding distant people: patches around them, enlarged and laid side by side, are one more question.

A patch is cut only where the detector lately saw a small person, or where something small moves. So a scene
without either costs nothing, and one with a dozen workers costs about twice the usual.
"""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
import supervision as sv

from pipeline.rules.boxes import iou

_PATCH = 112
"""A patch's height on the sheet, in pixels, and its least width."""
_MOST_ROWS = 3
_SMALL = 40
"""A person under this height, in the detector's pixels, is worth a patch."""
_SHOWN = 50
"""The height that such a person is enlarged to."""
_MOST_ZOOM = 4.0
_MOST_BEYOND_SOURCE = 1.6
_LEAST_ZOOM = 1.4
_MOVED = 14
"""Grey levels."""
_MARGIN = 0.08
_SAME_PERSON_IOU = 0.4
_REST = 8
"""How many questions pass before motion that proved to be nobody is looked at again."""


class Patch(NamedTuple):
    area: np.ndarray
    """x1, y1, x2, y2 in the whole image's pixels."""
    known: bool
    """Whether a person was seen there, or only motion."""


@dataclass(frozen=True)
class Sheet:
    patches: list[Patch]
    answer: Future[sv.Detections]


class Closeups:
    def __init__(
        self, person: int, source: tuple[int, int], image: tuple[int, int], confidence: float
    ) -> None:
        """`source` is the footage's size, and `image` the size at which the detector sees the whole of it."""
        self._person = person
        self._confidence = confidence
        self._extent = np.array(image)
        self._detail = max(source) / max(image)
        self._most_zoom = min(_MOST_ZOOM, _MOST_BEYOND_SOURCE * self._detail)
        self._columns = max(1, max(image) // _PATCH)
        self._cell = np.array([max(image) // self._columns, _PATCH])
        self._people: np.ndarray = np.empty((0, 4))
        self._earlier: np.ndarray | None = None
        self._resting: list[tuple[int, np.ndarray]] = []
        self._asked = 0

    def choose(self, thumbnail: np.ndarray) -> list[Patch]:
        """Where to look closer in this frame: people first, then motion."""
        earlier, self._earlier = self._earlier, thumbnail
        self._asked += 1
        self._resting = [rest for rest in self._resting if rest[0] > self._asked]
        if self._most_zoom < _LEAST_ZOOM:
            return []
        moving = [] if earlier is None else self._small_motion(earlier, thumbnail)
        moving = [box for box in moving if not any(_holds(area, box) for _, area in self._resting)]
        patches: list[Patch] = []
        for number, box in enumerate([*self._people, *moving]):
            known = number < len(self._people)
            # Motion alone fills the row that people have begun, or one of its own.
            rows = (
                _MOST_ROWS if known else min(_MOST_ROWS, sum(p.known for p in patches) // self._columns + 1)
            )
            if len(patches) < rows * self._columns and not any(_holds(p.area, box) for p in patches):
                patches.append(Patch(self._around(box), known))
        return patches

    def lay_out(
        self, source: np.ndarray, patches: list[Patch], restored: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """The patches of the full-sized BGR picture, on one sheet as wide as the detector's input."""
        width, height = self._cell.tolist()
        rows = -(-len(patches) // self._columns)
        sheet = np.zeros(
            (rows * height, self._extent.max(), 3), np.uint8
        )  # Grey would hide that it is night.
        scale = np.tile(source.shape[1::-1] / self._extent, 2)
        for number, patch in enumerate(patches):
            x1, y1, x2, y2 = (patch.area * scale).round().astype(int)
            left, top = self._corner(number)
            sheet[top : top + height, left : left + width] = cv2.resize(source[y1:y2, x1:x2], (width, height))
        return restored(sheet)

    def merge(self, whole: sv.Detections, sheet: Sheet | None) -> sv.Detections:
        """What was found in the whole image, with the sheet's better view of each small person."""
        found = whole = sv.Detections(whole.xyxy, confidence=whole.confidence, class_id=whole.class_id)
        if sheet:
            seen = sheet.answer.result()
            parts = [self._people_in(seen, number, patch) for number, patch in enumerate(sheet.patches)]
            for patch, part in zip(sheet.patches, parts, strict=True):
                if not patch.known and not len(part):
                    self._resting.append((self._asked + _REST, patch.area))
            if len(close := sv.Detections.merge(parts)):
                close = close.with_nms(_SAME_PERSON_IOU)
                # So small a box is loosely placed, and any overlap is taken for the same person.
                boxes = close.xyxy.tolist()
                overlap = np.array([max(iou(box, near) for near in boxes) for box in whole.xyxy.tolist()])
                small = whole.xyxy[:, 3] - whole.xyxy[:, 1] < _SMALL
                replaced = (whole.class_id == self._person) & (overlap > np.where(small, 0, _SAME_PERSON_IOU))
                found = sv.Detections.merge([whole.select(np.flatnonzero(~replaced)), close])
        self._remember(found)
        return found

    def _remember(self, found: sv.Detections) -> None:
        self._people = np.empty((0, 4))
        if len(found) and found.confidence is not None:
            heights = found.xyxy[:, 3] - found.xyxy[:, 1]
            small = (found.class_id == self._person) & (heights < _SMALL)
            small &= found.confidence > self._confidence / 2
            self._people = found.xyxy[small][np.argsort(heights[small], kind="stable")]

    def _people_in(self, seen: sv.Detections, number: int, patch: Patch) -> sv.Detections:
        """Those who stand whole in one patch, in the whole image's pixels."""
        shares = (seen.xyxy - np.tile(self._corner(number), 2)) / np.tile(self._cell, 2)
        # Nobody is cut off by a side of the patch that is also a side of the picture.
        slack = np.where(np.r_[patch.area[:2] < 0.5, patch.area[2:] > self._extent - 0.5], 0.05, -0.015)
        inside = (np.hstack([-shares[:, :2], shares[:, 2:] - 1]) < slack).all(axis=1)
        rows = np.flatnonzero(inside & (seen.class_id == self._person))
        origin, size = np.tile(patch.area[:2], 2), np.tile(patch.area[2:] - patch.area[:2], 2)
        people = seen.select(rows)
        boxes = (origin + shares[rows].clip(0, 1) * size).astype(np.float32)
        return sv.Detections(boxes, confidence=people.confidence, class_id=people.class_id)

    def _small_motion(self, earlier: np.ndarray, thumbnail: np.ndarray) -> list[np.ndarray]:
        """Boxes around what moved and is no larger than a small person, the largest first."""
        moved = (cv2.blur(cv2.absdiff(earlier, thumbnail), (2, 3)) > _MOVED).astype(np.uint8)
        stats = cv2.connectedComponentsWithStats(cv2.dilate(moved, np.ones((3, 3), np.uint8)))[2][1:]
        scale = self._extent.max() / max(thumbnail.shape)
        stats = stats[(stats[:, 2:4].max(axis=1, initial=0) * scale < _SMALL)]
        stats = stats[np.argsort(-stats[:, 4], kind="stable")][: 4 * self._columns * _MOST_ROWS]
        return list(np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]]) * scale)

    def _around(self, box: np.ndarray) -> np.ndarray:
        zoom = np.clip(_SHOWN / max(box[3] - box[1], 1), _LEAST_ZOOM, self._most_zoom)
        size = np.minimum(self._cell / zoom, self._extent)
        corner = ((box[:2] + box[2:] - size) / 2).clip(0, self._extent - size)
        return np.r_[corner, corner + size]

    def _corner(self, number: int) -> np.ndarray:
        return self._cell * divmod(number, self._columns)[::-1]


def _holds(area: np.ndarray, box: np.ndarray) -> bool:
    margin = _MARGIN * (area[2:] - area[:2])
    centre, half = (box[:2] + box[2:]) / 2, (box[2:] - box[:2]) / 2
    if (abs(centre - (area[:2] + area[2:]) / 2) < margin).all():
        return True
    return bool((centre - half >= area[:2] + margin).all() and (centre + half <= area[2:] - margin).all())
