"""Detections in the form that the tracker works on."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import supervision as sv

_SAME_OBJECT_IOU = 0.7


@dataclass
class Table:
    """Parallel arrays, one row per object."""

    def __getitem__(self, rows: Any) -> Self:
        return replace(self, **{field.name: getattr(self, field.name)[rows] for field in fields(self)})

    def joined(self, other: Self) -> Self:
        columns = {
            field.name: (getattr(self, field.name), getattr(other, field.name)) for field in fields(self)
        }
        return replace(self, **{name: np.concatenate(pair) for name, pair in columns.items()})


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

    @classmethod
    def of(cls, detections: sv.Detections) -> "Sightings":
        """One sighting per object, though a detector may give it a box for each class it resembles."""
        count = len(detections)
        boxes = np.asarray(detections.xyxy, np.float64)
        sightings = cls(
            boxes=boxes,
            centre=(boxes[:, :2] + boxes[:, 2:]) / 2,
            size=np.maximum(boxes[:, 2:] - boxes[:, :2], 1.0),
            score=np.ones(count) if detections.confidence is None else detections.confidence,
            class_id=np.zeros(count, int) if detections.class_id is None else detections.class_id,
            velocity=np.asarray(detections.data.get("velocity", np.full((count, 2), np.nan))),
            appearance=np.asarray(detections.data.get("appearance", np.zeros((count, 1)))),
        )
        return sightings[sightings._distinct()] if count > 1 else sightings

    def _distinct(self) -> np.ndarray:
        x = self.centre[:, 0]
        first, second = np.nonzero(np.abs(x[:, None] - x) < 0.3 * self.size[:, :1])
        rank = np.argsort(np.argsort(-self.score, kind="stable"))
        first, second = first[better := rank[first] < rank[second]], second[better]
        shared = np.minimum(self.boxes[first, 2:], self.boxes[second, 2:])
        shared = (shared - np.maximum(self.boxes[first, :2], self.boxes[second, :2])).clip(0).prod(axis=1)
        areas = self.size.prod(axis=1)
        distinct = np.ones(len(x), bool)
        distinct[second[shared > _SAME_OBJECT_IOU * (areas[first] + areas[second] - shared)]] = False
        return distinct
