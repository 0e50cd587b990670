"""Adding classes to a trained model without losing those it knows, which the new labels may leave out."""

from __future__ import annotations

import logging
from dataclasses import replace

import numpy as np
import supervision as sv
import torch

from detectors.datasets import Dataset, Sample
from detectors.evaluation.class_matching import UNMATCHED
from detectors.paper.model import PaperModel
from detectors.training.hardware import fast_dtype
from detectors.training.validation import predict

log = logging.getLogger(__name__)

_SAME_OBJECT_IOU = 0.5
_DOUBTFUL = 0.6
"""From this share of the model's usual threshold, a box is taught as neither object nor background."""


def with_kept_labels(dataset: Dataset, model: PaperModel, device: torch.device) -> Dataset:
    """The training pictures, also labelled by `model` with those of its classes that they have no box of."""
    labelled = {int(index) for sample in dataset.train for index in sample.class_ids[~sample.ignored]}
    names = model.blueprint.class_names
    own_ids = np.array([dataset.class_names.index(name) for name in names])
    targets = np.where(np.isin(own_ids, list(labelled)), UNMATCHED, own_ids)
    if not (kept := [name for name, target in zip(names, targets, strict=True) if target != UNMATCHED]):
        return dataset
    log.info("Keeping %s, which the data lacks: the starting model is labelling them.", ", ".join(kept))
    found = predict(model, dataset.train, device, fast_dtype(device))
    confidence = model.blueprint.info.confidence
    train = [_extended(*pair, targets, confidence) for pair in zip(dataset.train, found, strict=True)]
    return replace(dataset, train=train)


def _extended(sample: Sample, found: sv.Detections, targets: np.ndarray, confidence: float) -> Sample:
    assert found.class_id is not None and found.confidence is not None
    class_ids = targets[found.class_id]
    # What the user has labelled is theirs to name, whatever the model takes it for.
    taken = sv.box_iou_batch(found.xyxy, sample.boxes).max(axis=1, initial=0) > _SAME_OBJECT_IOU
    keep = (class_ids != UNMATCHED) & ~taken & (found.confidence >= _DOUBTFUL * confidence)
    return replace(
        sample,
        boxes=np.concatenate([sample.boxes, found.xyxy[keep]]),
        class_ids=np.concatenate([sample.class_ids, class_ids[keep]]),
        ignored=np.concatenate([sample.ignored, found.confidence[keep] < confidence]),
        crowd=None,
        areas=None,
    )
