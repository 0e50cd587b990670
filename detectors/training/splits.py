"""Which pictures and classes a run learns from, and which it is judged on."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from detectors.datasets import Dataset, Sample
from detectors.datasets.drafts import clean_name
from detectors.errors import DetectorError
from detectors.evaluation.class_matching import find_class, require_class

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


def with_classes(
    dataset: Dataset, classes: Mapping[str, str | Sequence[str]], ignore: Sequence[str] = ()
) -> Dataset:
    """Only these classes, in this order, each made of the data's classes that it names.

    Objects of the others become background, but for training, those in `ignore` become ignored regions.
    """
    new_ids = np.full(len(dataset.class_names), -1)
    for index, sources in enumerate(classes.values()):
        for source in [sources] if isinstance(sources, str) else sources:
            new_ids[require_class(source, dataset.class_names, "data set")] = index
    vague = [index for name in ignore for index in require_class(name, dataset.class_names, "data set")]

    def narrowed(sample: Sample, regions: Sequence[int]) -> Sample:
        class_ids, is_region = new_ids[sample.class_ids], np.isin(sample.class_ids, regions)
        keep = (class_ids >= 0) | is_region
        return replace(
            sample,
            boxes=sample.boxes[keep],
            class_ids=class_ids[keep].clip(0),
            ignored=(sample.ignored | is_region)[keep],
            crowd=None if sample.crowd is None else sample.crowd[keep],
            areas=None if sample.areas is None else sample.areas[keep],
        )

    return replace(
        dataset,
        class_names=tuple(map(clean_name, classes)),
        train=[narrowed(sample, vague) for sample in dataset.train],
        val=[narrowed(sample, []) for sample in dataset.val],
    )


def with_known_names(dataset: Dataset, known: Sequence[str]) -> Dataset:
    """The data's classes, spelled as the model spells them, and then the model's other classes."""
    names = list(dataset.class_names)
    for name in known:
        if found := find_class(name, dataset.class_names):
            names[found[0]] = name
        else:
            names.append(name)
    return replace(dataset, class_names=tuple(names))


def chosen_classes(dataset: Dataset, names: Sequence[str], ignore: Sequence[str]) -> dict[str, str]:
    """Those named, or else all that are not ignored, under the data's own names."""

    def spelled(asked: Sequence[str]) -> list[str]:
        return [
            dataset.class_names[require_class(name, dataset.class_names, "data set")[0]] for name in asked
        ]

    ignored = spelled(ignore)
    return {name: name for name in spelled(names) or dataset.class_names if name not in ignored}


def _has_objects(samples: Sequence[Sample]) -> bool:
    return any((~sample.ignored).any() for sample in samples)
