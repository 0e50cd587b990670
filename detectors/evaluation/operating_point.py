"""How a detector does at one score threshold, at IoU 0.5: the threshold to use, and what gets confused."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import supervision as sv
from faster_coco_eval import mask

from detectors.datasets.samples import Sample

MATCH_IOU = 0.5
_FALSE, _EXCUSED = -1, -2


@dataclass(frozen=True)
class OperatingPoint:
    threshold: float
    precision: float
    recall: float

    @property
    def f1(self) -> float:
        return 2 * self.precision * self.recall / (self.precision + self.recall or 1)


class Outcomes:
    """Every detection's score, class and whether it is right. Matching best first holds for any threshold."""

    def __init__(self, samples: Sequence[Sample], detections: Sequence[sv.Detections]) -> None:
        tables = [np.empty((0, 3))]
        for sample, found in zip(samples, detections, strict=True):
            boxes, scores, class_ids = _best_first(found)
            partners = _match(sample, boxes, class_ids)
            tables.append(np.column_stack([scores, class_ids, partners >= 0])[partners != _EXCUSED])
        table = np.concatenate(tables)
        self._scores, self._class_ids, self._right = table[np.argsort(-table[:, 0], kind="stable")].T
        self._true_ids = np.concatenate([sample.class_ids[~sample.ignored] for sample in samples])

    def at(self, threshold: float, class_id: int | None = None) -> OperatingPoint:
        scores, right, wanted = self._of(class_id)
        kept = right[scores >= threshold]
        return OperatingPoint(
            threshold, float(kept.sum() / max(len(kept), 1)), float(kept.sum() / max(wanted, 1))
        )

    def best(self, class_id: int | None = None) -> OperatingPoint | None:
        """The threshold of highest F1, or None if no detection is right."""
        scores, right, wanted = self._of(class_id)
        if not right.any():
            return None
        f1 = 2 * right.cumsum() / (np.arange(1, len(right) + 1) + wanted)
        f1[:-1][scores[:-1] == scores[1:]] = 0  # No threshold can part equal scores.
        last = int(f1.argmax())
        lowest_kept = scores[last]
        highest_dropped = scores[last + 1] if last + 1 < len(scores) else min(0.0, lowest_kept)
        # Any value in the gap does the same. Its middle, in few digits, is safest on new pictures.
        middles = (round(float(lowest_kept + highest_dropped) / 2, digits) for digits in range(2, 10))
        return self.at(
            next((m for m in middles if highest_dropped < m < lowest_kept), float(lowest_kept)), class_id
        )

    def _of(self, class_id: int | None) -> tuple[np.ndarray, np.ndarray, int]:
        if class_id is None:
            return self._scores, self._right, len(self._true_ids)
        own = self._class_ids == class_id
        return self._scores[own], self._right[own], int((self._true_ids == class_id).sum())


def confusion_matrix(
    samples: Sequence[Sample], detections: Sequence[sv.Detections], class_count: int, threshold: float
) -> np.ndarray:
    """Counts by (true class, detected class). The last row holds false alarms, the last column misses."""
    counts = np.zeros((class_count + 1, class_count + 1), int)
    for sample, found in zip(samples, detections, strict=True):
        boxes, scores, class_ids = _best_first(found)
        boxes, class_ids = boxes[scores >= threshold], class_ids[scores >= threshold]
        partners = _match(sample, boxes, class_ids)
        # Right answers are paired first, so that the diagonal agrees with precision and recall.
        free = ~sample.ignored
        free[partners[partners >= 0]] = False
        wrong = partners == _FALSE
        partners[wrong] = _pair_greedily(_overlaps(boxes[wrong], sample) * free)
        counted = partners != _EXCUSED
        true_ids = np.append(sample.class_ids, class_count)  # _FALSE, being -1, picks the last row.
        np.add.at(counts, (true_ids[partners[counted]], class_ids[counted]), 1)
        free[partners[partners >= 0]] = False
        np.add.at(counts, (sample.class_ids[free], class_count), 1)
    return counts


def _best_first(found: sv.Detections) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    if found.confidence is None or found.class_id is None:
        return np.empty((0, 4)), np.empty(0), np.empty(0, int)
    order = np.argsort(-found.confidence, kind="stable")
    return found.xyxy[order], found.confidence[order].astype(float), found.class_id[order]


def _match(sample: Sample, boxes: np.ndarray, class_ids: np.ndarray) -> np.ndarray:
    """For each detection, the index of the true box of its class that it found, or _FALSE or _EXCUSED."""
    overlaps = _overlaps(boxes, sample) * (class_ids[:, None] == sample.class_ids)
    partners = _pair_greedily(overlaps * ~sample.ignored)
    partners[(partners == _FALSE) & (overlaps[:, sample.ignored] >= MATCH_IOU).any(axis=1)] = _EXCUSED
    return partners


def _overlaps(boxes: np.ndarray, sample: Sample) -> np.ndarray:
    """IoU by (detection, true box); for a crowd, the share of the detection that lies inside it."""
    if not (len(boxes) and len(sample.boxes)):
        return np.zeros((len(boxes), len(sample.boxes)))
    crowd = np.zeros(len(sample.boxes), int) if sample.crowd is None else sample.crowd.astype(int)
    found, true = (sv.xyxy_to_xywh(corners.astype(float)).tolist() for corners in (boxes, sample.boxes))
    return np.asarray(mask.iou(found, true, crowd.tolist()))


def _pair_greedily(overlaps: np.ndarray) -> np.ndarray:
    """Each row in turn takes the free column that it overlaps most."""
    partners = np.full(len(overlaps), _FALSE)
    for row in np.flatnonzero((overlaps >= MATCH_IOU).any(axis=1)):
        column = overlaps[row].argmax()
        if overlaps[row, column] >= MATCH_IOU:
            partners[row] = column
            overlaps[:, column] = 0
    return partners
