"""Detections in the form that the tracker works on."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import supervision as sv

_SAME_OBJECT_IOU = 0.7
_PART_OVERLAP = 0.6
_PART_SIZE = 0.15
_CROWDED_SHARE = 0.25


@dataclass
class Table:
    """Parallel arrays, one row per object."""

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(*[column[rows] for column in vars(self).values()])

    def joined(self, other: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))


@dataclass
class Sightings(Table):
    boxes: np.ndarray
    centre: np.ndarray
    size: np.ndarray
    score: np.ndarray
    class_id: np.ndarray
    velocity: np.ndarray
    """Pixels a second, measured in the picture; NaN where it was not."""
    appearance: np.ndarray
    crowded: np.ndarray
    """Whether a neighbour hides part of it, or is partly hidden by it."""
    echo: np.ndarray
    """Whether it may be a second view of a better sighting: a lorry's cab, or two people as one."""

    @classmethod
    def of(cls, detections: sv.Detections, confidence: float) -> "Sightings":
        """One sighting per object, though a detector may give it a box for each class it resembles."""
        count = len(detections)
        boxes = np.asarray(detections.xyxy, np.float64)
        size = np.maximum(boxes[:, 2:] - boxes[:, :2], 1.0)
        score = np.ones(count) if detections.confidence is None else detections.confidence.astype(float)
        class_id = np.zeros(count, int) if detections.class_id is None else detections.class_id

        first, second, shared = _overlaps(boxes, boxes)
        outranked = (score[first] < score[second]) | ((score[first] == score[second]) & (first > second))
        areas = size.prod(axis=1)
        same = outranked & (shared > _SAME_OBJECT_IOU * (areas[first] + areas[second] - shared))
        distinct = ~_marked(first[same], count)
        neighbour = distinct[second] & (first != second) & (score[second] > confidence)
        echo = _marked(first[outranked & _is_part(shared, areas[first], areas[second])], count)
        # Scores split between classes add up, as either being right would do.
        split = same & (class_id[first] != class_id[second])
        doubt = 1 - score
        np.multiply.at(doubt, second[split], 1 - score[first[split]])
        return cls(
            boxes=boxes,
            centre=(boxes[:, :2] + boxes[:, 2:]) / 2,
            size=size,
            score=1 - doubt,
            class_id=class_id,
            velocity=np.asarray(detections.data.get("velocity", np.full((count, 2), np.nan))),
            appearance=np.asarray(detections.data.get("appearance", np.zeros((count, 1)))),
            crowded=_marked(first[neighbour & (shared > _CROWDED_SHARE * areas[first])], count),
            echo=echo,
        )[distinct]

    def mark_echoes_of(self, known: np.ndarray) -> None:
        """Also mark those that may be a second view of the `known` rows, whichever scores better."""
        others = np.flatnonzero(~_marked(known, len(self.score)))
        first, second, shared = _overlaps(self.boxes[others], self.boxes[known])
        areas = self.size.prod(axis=1)
        self.echo[others[first[_is_part(shared, areas[others[first]], areas[known[second]])]]] = True


def _overlaps(boxes: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows of each pair that overlaps, and the area that they share."""
    first, second = np.nonzero((boxes[:, :1] < others[:, 2].copy()) & (boxes[:, 2:3] > others[:, 0].copy()))
    level = (boxes[first, 1] < others[second, 3]) & (boxes[first, 3] > others[second, 1])
    first, second = first[level], second[level]
    sides = np.minimum(boxes[first, 2:], others[second, 2:]) - np.maximum(
        boxes[first, :2], others[second, :2]
    )
    return first, second, sides[:, 0] * sides[:, 1]


def _is_part(shared: np.ndarray, first_area: np.ndarray, second_area: np.ndarray) -> np.ndarray:
    smaller = np.minimum(first_area, second_area)
    # A person in front of a bus is too small to be a second view of it.
    return (shared > _PART_OVERLAP * smaller) & (smaller > _PART_SIZE * np.maximum(first_area, second_area))


def _marked(rows: np.ndarray, count: int) -> np.ndarray:
    marks = np.zeros(count, bool)
    marks[rows] = True
    return marks
