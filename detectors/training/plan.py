"""A job with every default filled in: the data, the model to build, the recipe and the run's length."""

from __future__ import annotations

import hashlib
import json
import logging
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from detectors.datasets import Dataset, load_dataset
from detectors.paper.anchors import fit_anchors
from detectors.paper.blueprint import Blueprint
from detectors.paper.catalogue import find_architecture
from detectors.paper.tensor_file import HEADER_KEY, read_header
from detectors.training.job import Job
from detectors.training.recipe import SMALL_SET, Recipe, resolve_settings
from detectors.training.splits import chosen_classes, with_classes, with_known_names, with_validation

log = logging.getLogger(__name__)

SMALLEST_VISIBLE_SIDE = 4


@dataclass(frozen=True)
class Plan:
    job: Job
    dataset: Dataset
    blueprint: Blueprint
    recipe: Recipe
    batch: int
    """Images in one pass, over all devices."""

    @property
    def passes_per_step(self) -> int:
        return max(1, round(self.recipe.accumulate_to / self.batch))

    @property
    def images_per_step(self) -> int:
        return self.batch * self.passes_per_step

    @property
    def steps_per_epoch(self) -> float:
        return len(self.dataset.train) / self.images_per_step

    @property
    def max_steps(self) -> int | None:
        """None where only the clock ends the run."""
        job = self.job
        limits = [math.ceil(job.epochs * self.steps_per_epoch)] if job.epochs else []
        limits += [job.steps] if job.steps else []
        if limits or job.minutes:
            return min(limits, default=None)
        return max(math.ceil(self.recipe.epochs * self.steps_per_epoch), self.recipe.min_steps)

    def identity(self) -> dict[str, Any]:
        """Everything that must be unchanged for a run to be continued, as JSON would return it."""
        labels = hashlib.sha256()
        for sample in self.dataset.train + self.dataset.val:
            labels.update(sample.path.name.encode(errors="replace"))
            labels.update(sample.boxes.tobytes() + sample.class_ids.tobytes())
        values = {
            "architecture": self.blueprint.architecture,
            "classes": self.blueprint.class_names,
            "data": labels.hexdigest()[:16],
            **self.blueprint.switches.model_dump(),
            **self.recipe.model_dump(),
            "steps": self.max_steps,
            "minutes": self.job.minutes,
            "seed": self.job.seed,
            "init": self.job.init and str(self.job.init.resolve()),
        }
        return json.loads(json.dumps(values))


def make_plan(job: Job, devices: int = 1) -> Plan:
    dataset = load_dataset(job.data, skip_bad=job.skip_bad)
    switches, recipe = resolve_settings(job, small_set=len(dataset.train) < SMALL_SET)
    if job.classes or recipe.classes or recipe.ignore:
        named = recipe.classes and not job.classes
        classes = recipe.classes if named else chosen_classes(dataset, job.classes, recipe.ignore)
        dataset = with_classes(dataset, classes, recipe.ignore)
    dataset = with_validation(dataset)
    if job.init and recipe.keep_classes:
        dataset = with_known_names(dataset, read_header(job.init, HEADER_KEY).get("class_names", ()))
    recipe = recipe.model_copy(
        update={"crops": tuple(side + -side % switches.stride for side in recipe.crops)}
    )

    asked = recipe.size or find_architecture(job.architecture).size
    # BatchNorm cannot learn from a coarsest map of one cell.
    size = max(asked + -asked % switches.stride, 2 * switches.stride)
    if size != asked:
        log.warning("Using size %d, since %s works in steps of %d.", size, job.architecture, switches.stride)
    blueprint = Blueprint(job.architecture, switches, dataset.class_names, size)
    sizes = _box_sizes(dataset, blueprint)
    if (tiny := (sizes.max(axis=1) < SMALLEST_VISIBLE_SIDE).mean()) > 0.1:
        log.warning(
            "At size %d, %.0f%% of the boxes are under %d pixels and will rarely be found. Raise --size.",
            *(size, 100 * tiny, SMALLEST_VISIBLE_SIDE),
        )
    batch = math.ceil(min(recipe.batch, len(dataset.train)) / devices) * devices
    return Plan(job, dataset, replace(blueprint, anchors=fit_anchors(blueprint, sizes)), recipe, batch)


def _box_sizes(dataset: Dataset, blueprint: Blueprint) -> np.ndarray:
    """The width and height of every training box, in input pixels."""
    info, sizes = blueprint.info, []
    for sample in dataset.train:
        boxes = sample.boxes[~sample.ignored]
        scale = np.divide(info.picture_size(sample.width, sample.height), (sample.width, sample.height))
        sizes.append((boxes[:, 2:] - boxes[:, :2]) * scale)
    return np.concatenate(sizes)
