"""Reads a data set, and checks all of it before anything uses it."""

from __future__ import annotations

import logging
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path

from detectors.cores import usable_cores
from detectors.datasets.checks import check_sample
from detectors.datasets.drafts import DraftSample
from detectors.datasets.files import fold
from detectors.datasets.formats import read_draft
from detectors.datasets.problems import DatasetError, Problem, refuse
from detectors.datasets.samples import Dataset, Sample

log = logging.getLogger(__name__)

MAX_CLASSES = 5000
_WARNINGS_SHOWN = 20


def load_dataset(
    path: Path | str,
    splits: Sequence[str] = ("train", "val"),
    *,
    first_split_only: bool = False,
    skip_bad: bool = False,
    open_images: bool = True,
) -> Dataset:
    """Read the YOLO, COCO or Pascal VOC data set in a folder, or the one that a file describes.

    Only `splits` are loaded, or with `first_split_only` the first of them that has pictures. Raises
    DatasetError with every bad file and line, unless `skip_bad` is set: then those pictures are left out.
    Without `open_images`, COCO labels are taken as they are and the pictures need not exist.
    """
    path = Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100 - resolving links would part images/ from labels/.
    draft = read_draft(path)
    present = [split for split in splits if any(sample.split == split for sample in draft.samples)]
    chosen = present[:1] if first_split_only else present
    drafts = _without_repeats([sample for sample in draft.samples if sample.split in chosen])

    names: dict[str, str] = {}
    problems = list(draft.problems)
    for name in dict.fromkeys(draft.class_names):
        if (first := names.setdefault(fold(name), name)) != name:
            problems.append(Problem(path, f"{name!r} and {first!r} are taken as one class", fatal=False))
    if len(names) > MAX_CLASSES:
        raise refuse(path, f"has over {MAX_CLASSES:,} classes; merge some")
    check = partial(
        check_sample,
        class_ids={name: index for index, name in enumerate(names)},
        open_image=open_images or draft.format != "COCO",
    )
    samples: dict[str, list[Sample]] = {"train": [], "val": [], "test": []}
    with ThreadPoolExecutor(min(8, usable_cores())) as pool:
        for source, (sample, found) in zip(drafts, pool.map(check, drafts), strict=True):
            problems += found
            if sample:
                samples[source.split].append(sample)
    _report([*_overall_warnings(drafts, path), *problems], skip_bad)

    if not any(samples.values()):
        others = sorted({sample.split for sample in draft.samples} - set(splits))
        remedy = (
            f"it only has {' and '.join(others)}"
            if others
            else "check that they were exported with the labels"
        )
        raise refuse(path, f"has no usable pictures for {' or '.join(splits)}; {remedy}")
    if not any(len(sample.boxes) for sample in chain(*samples.values())):
        raise refuse(
            path, f"no picture of {' or '.join(chosen)} has a box; check that the labels are with them"
        )
    return Dataset(
        tuple(names.values()),
        samples["train"],
        samples["val"],
        samples["test"],
        draft.format,
        draft.coco_categories,
        draft.model_labelled,
    )


def _without_repeats(drafts: list[DraftSample]) -> list[DraftSample]:
    """Lists often name a picture twice. COCO entries with their own ids each carry their own boxes."""
    return list(
        {(draft.split, draft.image, draft.label_file, draft.coco_id): draft for draft in drafts}.values()
    )


def _overall_warnings(drafts: list[DraftSample], path: Path) -> list[Problem]:
    trained = {draft.image for draft in drafts if draft.split == "train"}
    groups = {
        "pictures without a label file count as background": [d for d in drafts if d.label_file is None],
        "pictures that are also in train flatter the scores": [
            d for d in drafts if d.split != "train" and d.image in trained
        ],
    }
    return [
        Problem(path, f"{message}: {len(group)}, such as {group[0].image.name}", fatal=False)
        for message, group in groups.items()
        if group
    ]


def _report(problems: list[Problem], skip_bad: bool) -> None:
    fatal = list(dict.fromkeys(problem for problem in problems if problem.fatal))
    if fatal and not skip_bad:
        raise DatasetError(fatal)
    for problem in fatal:
        log.warning("Left out: %s", problem)
    mended = [problem for problem in problems if not problem.fatal]
    for index, problem in enumerate(mended):
        log.log(logging.WARNING if index < _WARNINGS_SHOWN else logging.DEBUG, "%s", problem)
    if len(mended) > _WARNINGS_SHOWN:
        log.warning("... and %d more small faults were mended likewise", len(mended) - _WARNINGS_SHOWN)
