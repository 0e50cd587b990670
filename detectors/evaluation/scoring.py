"""COCO average precision and recall, computed by faster-coco-eval."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster

from detectors.datasets.samples import Sample

if TYPE_CHECKING:
    import supervision as sv

SIZES = ("small", "medium", "large")
_IOU_50, _IOU_75 = 0, 5  # Positions among the thresholds 0.5, 0.55, ..., 0.95.


@dataclass(frozen=True)
class ClassScores:
    ap: float
    ap50: float
    ap75: float
    boxes: int
    precision: np.ndarray = field(repr=False, compare=False)
    """At IoU 0.5, for recall 0, 0.01, ..., 1."""


@dataclass(frozen=True)
class Scores:
    """Each figure is from 0 to 1, and is a mean over the classes that have a true box."""

    ap: float
    ap50: float
    ap75: float
    classes: dict[str, ClassScores]
    """Only the classes that have a true box."""
    sizes: dict[str, float | None]
    """AP on small (under 32x32 px), medium and large (over 96x96 px) objects. None where there are none."""
    recall: dict[str, float | None]
    """Average recall, by the most detections allowed ("1", "10", "100") and by size."""


def score(
    samples: Sequence[Sample],
    detections: Sequence[sv.Detections],
    class_names: Sequence[str],
    max_detections: int = 100,
) -> Scores:
    """Score one `sv.Detections` per sample. Class ids on both sides index `class_names`.

    `max_detections` is per picture and class; 100 is COCO's.
    """
    pairs = list(enumerate(zip(samples, detections, strict=True)))
    truth = [record for index, (sample, _) in pairs for record in _true_records(index, sample)]
    found = [record for index, (_, result) in pairs for record in _found_records(index, result)]
    counts = np.zeros(len(class_names), int)
    for sample in samples:
        np.add.at(counts, sample.class_ids[~sample.ignored], 1)
    present = np.flatnonzero(counts).tolist()
    limits = [1, 10, max_detections]
    if not present:
        return Scores(0.0, 0.0, 0.0, {}, dict.fromkeys(SIZES), dict.fromkeys([*map(str, limits), *SIZES]))

    evaluator = COCOeval_faster(
        _as_coco(truth, len(samples), present),
        _as_coco(found, len(samples), present),
        "bbox",
        print_function=lambda *_: None,
    )
    evaluator.params.maxDets = limits
    evaluator.evaluate()
    evaluator.accumulate()
    precision = np.asarray(evaluator.eval["precision"])[..., -1]  # (IoU, recall, class, size)
    recall = np.asarray(evaluator.eval["recall"])  # (IoU, class, size, limit)
    overall = precision[..., 0]
    return Scores(
        *_average_precisions(overall),
        classes={
            class_names[class_id]: ClassScores(
                *_average_precisions(overall[..., column]),
                int(counts[class_id]),
                overall[_IOU_50, :, column].copy(),
            )
            for column, class_id in enumerate(present)
        },
        sizes={size: _mean(precision[..., index]) for index, size in enumerate(SIZES, 1)},
        recall={str(limit): _mean(recall[..., 0, index]) for index, limit in enumerate(limits)}
        | {size: _mean(recall[..., index, -1]) for index, size in enumerate(SIZES, 1)},
    )


def _average_precisions(precision: np.ndarray) -> tuple[float, float, float]:
    return _mean(precision) or 0.0, _mean(precision[_IOU_50]) or 0.0, _mean(precision[_IOU_75]) or 0.0


def _mean(values: np.ndarray) -> float | None:
    known = values[values >= 0]  # COCO marks "no true box" with -1.
    return float(known.mean()) if known.size else None


def _true_records(image_id: int, sample: Sample) -> list[dict[str, Any]]:
    records = _records(image_id, sample.boxes, sample.class_ids)
    for index, record in enumerate(records):
        record["iscrowd"] = int(sample.crowd is not None and sample.crowd[index])
        if sample.ignored[index]:
            # COCO ignores an object whose area is in no size range, but still matches it by plain IoU.
            # That is what Pascal VOC means by "difficult".
            record["area"] = -1.0
        elif sample.areas is not None:
            record["area"] = float(sample.areas[index])
    return records


def _found_records(image_id: int, detections: sv.Detections) -> list[dict[str, Any]]:
    if detections.class_id is None or detections.confidence is None:
        return []
    records = _records(image_id, detections.xyxy, detections.class_id)
    return [record | {"score": s} for record, s in zip(records, detections.confidence.tolist(), strict=True)]


def _records(image_id: int, boxes: np.ndarray, class_ids: np.ndarray) -> list[dict[str, Any]]:
    return [
        {
            "image_id": image_id,
            "category_id": class_id,
            "bbox": [x1, y1, x2 - x1, y2 - y1],
            "area": (x2 - x1) * (y2 - y1),
        }
        for (x1, y1, x2, y2), class_id in zip(boxes.tolist(), class_ids.tolist(), strict=True)
    ]


def _as_coco(records: list[dict[str, Any]], images: int, class_ids: list[int]) -> COCO:
    for number, record in enumerate(records, 1):
        record["id"] = number
    coco = COCO(print_function=lambda *_: None)
    coco.dataset = {
        "images": [{"id": index} for index in range(images)],
        "categories": [{"id": class_id} for class_id in class_ids],
        "annotations": records,
    }
    coco.createIndex()
    return coco
