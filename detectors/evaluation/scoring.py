"""COCO average precision and recall, computed by faster-coco-eval."""

from __future__ import annotations

from collections import defaultdict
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
    if len(samples) != len(detections):
        raise ValueError(f"{len(samples)} samples, but {len(detections)} results")
    limits = [1, 10, max_detections]
    counts = np.zeros(len(class_names), int)
    pictures_with = defaultdict(list)
    for index, (sample, found) in enumerate(zip(samples, detections, strict=True)):
        np.add.at(counts, sample.class_ids[~sample.ignored], 1)
        for class_id in {
            *sample.class_ids.tolist(),
            *([] if found.class_id is None else found.class_id.tolist()),
        }:
            pictures_with[class_id].append(index)

    classes, precisions, recalls = {}, [], []
    # Class by class, because the evaluator's cost is pictures times classes, and it wants a dict per box.
    for class_id in np.flatnonzero(counts).tolist():
        pairs = [(samples[index], detections[index]) for index in pictures_with[class_id]]
        precision, recall = _evaluate_class(pairs, class_id, limits)
        overall = precision[..., 0]
        classes[class_names[class_id]] = ClassScores(
            *_average_precisions(overall), int(counts[class_id]), overall[_IOU_50]
        )
        precisions.append(precision)
        recalls.append(recall)
    precision = (
        np.stack(precisions, axis=-1) if classes else np.empty((10, 101, 4, 0))
    )  # (IoU, recall, size, class)
    recall = np.stack(recalls, axis=-1) if classes else np.empty((10, 4, 3, 0))  # (IoU, size, limit, class)
    return Scores(
        *_average_precisions(precision[:, :, 0]),
        classes=classes,
        sizes={size: _mean(precision[:, :, index]) for index, size in enumerate(SIZES, 1)},
        recall={str(limit): _mean(recall[:, 0, index]) for index, limit in enumerate(limits)}
        | {size: _mean(recall[:, index, -1]) for index, size in enumerate(SIZES, 1)},
    )


def _evaluate_class(
    pairs: list[tuple[Sample, sv.Detections]], class_id: int, limits: list[int]
) -> tuple[np.ndarray, np.ndarray]:
    """Precision by (IoU, recall, size), and recall by (IoU, size, limit)."""
    truth = _as_coco([_true_records(sample, class_id) for sample, _ in pairs])
    found = _as_coco([_found_records(detections, class_id) for _, detections in pairs])
    evaluator = COCOeval_faster(truth, found, "bbox", print_function=_silent)
    evaluator.params.maxDets = limits
    evaluator.evaluate()
    evaluator.accumulate()
    return np.array(evaluator.eval["precision"][:, :, 0, :, -1]), np.array(evaluator.eval["recall"][:, 0])


def _average_precisions(precision: np.ndarray) -> tuple[float, float, float]:
    return _mean(precision) or 0.0, _mean(precision[_IOU_50]) or 0.0, _mean(precision[_IOU_75]) or 0.0


def _mean(values: np.ndarray) -> float | None:
    known = values[values >= 0]  # COCO marks "no true box" with -1.
    return float(known.mean()) if known.size else None


def _true_records(sample: Sample, class_id: int) -> list[dict[str, Any]]:
    records = []
    for index in np.flatnonzero(sample.class_ids == class_id):
        record = _record(*sample.boxes[index].tolist())
        record["iscrowd"] = int(sample.crowd is not None and sample.crowd[index])
        if sample.ignored[index]:
            # COCO ignores an object whose area is in no size range, but still matches it by plain IoU.
            # That is what Pascal VOC means by "difficult".
            record["area"] = -1.0
        elif sample.areas is not None:
            record["area"] = float(sample.areas[index])
        records.append(record)
    return records


def _found_records(detections: sv.Detections, class_id: int) -> list[dict[str, Any]]:
    if detections.confidence is None:
        return []
    own = detections.class_id == class_id
    rows = zip(detections.xyxy[own].tolist(), detections.confidence[own].tolist(), strict=True)
    return [_record(*box) | {"score": confidence} for box, confidence in rows]


def _record(x1: float, y1: float, x2: float, y2: float) -> dict[str, Any]:
    return {"category_id": 1, "bbox": [x1, y1, x2 - x1, y2 - y1], "area": (x2 - x1) * (y2 - y1)}


def _as_coco(pictures: list[list[dict[str, Any]]]) -> COCO:
    annotations: list[dict[str, Any]] = []
    for image_id, records in enumerate(pictures):
        for record in records:
            record.update(id=len(annotations) + 1, image_id=image_id)
            annotations.append(record)
    coco = COCO(print_function=_silent)
    images = [{"id": image_id} for image_id in range(len(pictures))]
    coco.dataset = {"images": images, "categories": [{"id": 1}], "annotations": annotations}
    coco.createIndex()
    return coco


def _silent(*_: object) -> None:
    """Stands in for the library's progress messages."""
