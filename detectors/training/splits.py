"""Which pictures and classes a run learns from, and which it is judged on."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from detectors.datasets import Dataset, Sample
from detectors.errors import DetectorError

log = logging.getLogger(__name__)

FEWEST_TO_SPLIT = 50


def with_validation(dataset: Dataset) -> Dataset:
    """The data set with boxes in both splits, making a validation split where it has none."""
    if not _has_objects(dataset.train):
        raise DetectorError(
            "The data set has no boxes in a train split. Add one, or name the same pictures as train and val."
        )
    if _has_objects(dataset.val):
        return dataset
    labelled = [sample for sample in dataset.train if _has_objects([sample])]
    if len(labelled) < FEWEST_TO_SPLIT:
        log.warning(
            "No labelled val split, and too few pictures to spare any: scores are on the training pictures, "
            "so they say nothing about new ones."
        )
        return replace(dataset, val=dataset.train + dataset.val)
    held = set(labelled[4::5])
    log.warning("No labelled val split: holding out every fifth labelled picture, %d in all.", len(held))
    return replace(
        dataset,
        train=[sample for sample in dataset.train if sample not in held],
        val=labelled[4::5] + dataset.val,
    )


def with_classes(dataset: Dataset, names: Sequence[str]) -> Dataset:
    """Only these classes, in this order. Objects of the others become background."""
    known = {name.casefold(): index for index, name in enumerate(dataset.class_names)}
    for name in names:
        if name.casefold() not in known:
            raise DetectorError(
                f"The data set has no class {name!r}. It has: {', '.join(dataset.class_names)}."
            )
    chosen = list(dict.fromkeys(known[name.casefold()] for name in names))
    new_ids = np.full(len(dataset.class_names), -1)
    new_ids[chosen] = np.arange(len(chosen))

    def narrowed(sample: Sample) -> Sample:
        class_ids = new_ids[sample.class_ids]
        keep = class_ids >= 0
        return replace(
            sample,
            boxes=sample.boxes[keep],
            class_ids=class_ids[keep],
            ignored=sample.ignored[keep],
            crowd=None if sample.crowd is None else sample.crowd[keep],
            areas=None if sample.areas is None else sample.areas[keep],
        )

    return replace(
        dataset,
        class_names=tuple(dataset.class_names[index] for index in chosen),
        train=[narrowed(sample) for sample in dataset.train],
        val=[narrowed(sample) for sample in dataset.val],
    )


def _has_objects(samples: Sequence[Sample]) -> bool:
    return any((~sample.ignored).any() for sample in samples)
