"""Detections to be scored: from running a model, or from a COCO results file."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import supervision as sv

from detectors.datasets import Dataset, DatasetError, Problem, Sample
from detectors.datasets.coco import bbox_corners, identifier, read_json
from detectors.datasets.drafts import parse_numbers
from detectors.datasets.problems import refuse
from detectors.evaluation.class_matching import UNMATCHED, find_class
from detectors.images import read_image
from detectors.network import ModelInfo
from detectors.runtimes.base import NetworkDetector

LOWEST_SCORE = 0.001
_SAME_OBJECT_IOU = 0.7
_FEW_SHAPES = 3


def input_shape(info: ModelInfo, sample: Sample) -> tuple[int, int]:
    return info.padded_size(*info.picture_size(sample.width, sample.height))


def has_many_shapes(info: ModelInfo, samples: Sequence[Sample]) -> bool:
    """Whether preparing for each input shape would take longer than it saves."""
    return len({input_shape(info, sample) for sample in samples}) > _FEW_SHAPES


def predict(
    detector: NetworkDetector, samples: Sequence[Sample], targets: np.ndarray, most: int
) -> Iterator[sv.Detections]:
    """Each sample's `most` best detections, with class ids translated through `targets`."""
    merges_classes = np.bincount(targets[targets != UNMATCHED]).max() > 1

    def translate(found: sv.Detections) -> sv.Detections:
        assert found.class_id is not None and found.confidence is not None
        class_ids = targets[found.class_id]
        kept = np.flatnonzero(class_ids != UNMATCHED)
        if merges_classes:  # Where car and truck both count as vehicle, one object must not be found twice.
            boxes: Any = sv.xyxy_to_xywh(found.xyxy[kept].astype(float))
            scores: Any = found.confidence[kept]
            kept = kept[
                np.asarray(cv2.dnn.NMSBoxesBatched(boxes, scores, class_ids[kept], 0, _SAME_OBJECT_IOU), int)
            ]
        best = kept[:most]
        return sv.Detections(found.xyxy[best], confidence=found.confidence[best], class_id=class_ids[best])

    def run(start: int) -> list[sv.Detections]:
        images = [read_image(sample.path) for sample in samples[start : start + detector.batch_size]]
        return [translate(found) for found in detector.detect(images)]

    with ThreadPoolExecutor(detector.concurrency) as pool:
        for batch in pool.map(run, range(0, len(samples), detector.batch_size)):
            yield from batch


def read_results(path: Path, dataset: Dataset, samples: Sequence[Sample]) -> list[sv.Detections]:
    """A list of {"image_id", "category_id", "bbox", "score"}, whose ids are those of COCO labels."""
    if dataset.format != "COCO":
        raise refuse(
            path, f"a results file refers to COCO ids, but the data is {dataset.format}; give COCO labels"
        )
    records = read_json(path)
    if not isinstance(records, list):
        raise refuse(path, "not COCO results, which are a list of detections; give a model or such a list")
    class_ids = {
        key: find_class(name, dataset.class_names)[0] for key, name in dataset.coco_categories.items()
    }
    image_ids = {sample.coco_id for sample in samples}
    rows = defaultdict(list)
    problems: dict[str, Problem] = {}
    for position, record in enumerate(records, 1):
        try:
            if (
                not isinstance(record, dict)
                or not {"image_id", "category_id", "bbox", "score"} <= record.keys()
            ):
                raise ValueError("needs 'image_id', 'category_id', 'bbox' and 'score'")
            image_id, category_id = identifier(record["image_id"]), identifier(record["category_id"])
            if image_id not in image_ids:
                raise ValueError(f"image_id {image_id} is not in the labels; check --data and --split")
            if category_id not in class_ids:
                raise ValueError(f"category_id {category_id} is not in the labels; use the same ids")
            rows[image_id].append(
                [*bbox_corners(record["bbox"]), *parse_numbers([record["score"]]), class_ids[category_id]]
            )
        except ValueError as error:
            problems.setdefault(str(error), Problem(path, str(error), f"detection {position}"))
    if problems:
        raise DatasetError(list(problems.values()))
    tables = (np.array(rows[sample.coco_id or 0]).reshape(-1, 6) for sample in samples)
    return [sv.Detections(t[:, :4], confidence=t[:, 4], class_id=t[:, 5].astype(int)) for t in tables]
