"""Checks one picture's labels against the picture itself."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from detectors.datasets.drafts import MAX_BOXES, DraftSample
from detectors.datasets.files import fold
from detectors.datasets.problems import Problem
from detectors.datasets.samples import Sample
from detectors.images import ImageError, ImageShape, inspect_image

# Tools round, and some count from 1, so boxes hang this far over the edge without anything being wrong.
_EDGE_SLACK = 0.02
_ASPECT_SLACK = 0.02


def check_sample(
    draft: DraftSample, class_ids: Mapping[str, int], *, open_image: bool = True
) -> tuple[Sample | None, list[Problem]]:
    """The sample, or None if one of its problems is fatal."""
    problems = list(draft.problems)
    label_file = draft.label_file or draft.image
    if len(draft.boxes) > MAX_BOXES:
        return None, [
            Problem(label_file, f"over {MAX_BOXES:,} boxes on {draft.image.name}; cut it into tiles")
        ]
    corners = np.array([box.corners for box in draft.boxes], np.float64).reshape(-1, 4)
    area_scale = 1.0
    if open_image:
        try:
            shape = inspect_image(draft.image)
        except ImageError as error:
            return None, [*problems, Problem(draft.image, error.cause)]
        corners, area_scale = _to_upright_pixels(corners, draft, shape, problems)
        limits = np.array([shape.width, shape.height] * 2)
        inside = corners.clip(0, limits)
        overhangs = (abs(inside - corners) > 1 + _EDGE_SLACK * limits).any(axis=1)
    else:
        shape = ImageShape(*map(round, draft.stated_size or (0, 0)))
        inside, overhangs = corners, np.zeros(len(corners), bool)

    kept, seen = [], set()
    stated_sides = (corners[:, 2:] - corners[:, :2]).min(axis=1).tolist()
    visible_sides = (inside[:, 2:] - inside[:, :2]).min(axis=1).tolist()
    for index, box in enumerate(draft.boxes):
        identity = (fold(box.name), box.corners, box.crowd)
        if stated_sides[index] < 0:
            problems.append(
                Problem(label_file, "the box has a negative width or height; correct it", box.place)
            )
        elif stated_sides[index] == 0:
            problems.append(
                Problem(label_file, "the box has no area, and is left out", box.place, fatal=False)
            )
        elif visible_sides[index] == 0:
            message = f"the box lies outside the {shape.width}x{shape.height} picture; correct or remove it"
            problems.append(Problem(label_file, message, box.place))
        elif identity in seen:
            problems.append(
                Problem(label_file, "the box is a repeat, and is left out", box.place, fatal=False)
            )
        else:
            if overhangs[index]:
                problems.append(
                    Problem(label_file, "the box is cut to the picture's edge", box.place, fatal=False)
                )
            kept.append(index)
            seen.add(identity)
    if any(problem.fatal for problem in problems):
        return None, problems

    boxes = [draft.boxes[index] for index in kept]
    box_areas = (inside[kept, 2:] - inside[kept, :2]).prod(axis=1)
    sample = Sample(
        draft.image,
        shape.width,
        shape.height,
        # Labels taken as they are keep every digit, so that scores equal those of COCO's own tools.
        inside[kept].astype(np.float32) if open_image else inside[kept],
        np.array([class_ids[fold(box.name)] for box in boxes], np.int64),
        ignored=np.array([box.crowd or box.difficult for box in boxes], bool),
        crowd=np.array([box.crowd for box in boxes], bool),
        areas=np.array([b.area * area_scale if b.area else a for b, a in zip(boxes, box_areas, strict=True)]),
        coco_id=draft.coco_id,
    )
    return sample, problems


def _to_upright_pixels(
    corners: np.ndarray, draft: DraftSample, shape: ImageShape, problems: list[Problem]
) -> tuple[np.ndarray, float]:
    """The boxes on the picture as it is read, and the factor by which stated areas change."""
    size = np.array([shape.width, shape.height] * 2)
    if draft.normalised:
        return corners * size, 1.0
    width, height = draft.stated_size or (0, 0)
    if min(width, height) <= 0 or (width, height) == (shape.width, shape.height) or not draft.boxes:
        return corners, 1.0

    fractions = corners / [width, height, width, height]
    sizes = f"{draft.image.name} is {shape.width}x{shape.height}, but was labelled at {width:g}x{height:g}"
    label_file = draft.label_file or draft.image
    if abs(width * shape.height / (height * shape.width) - 1) <= _ASPECT_SLACK:
        problems.append(Problem(label_file, f"{sizes}; its boxes are scaled to fit", fatal=False))
    elif shape.orientation >= 5 and (height, width) == (shape.width, shape.height):
        # The labelling tool ignored the EXIF rotation.
        fractions = _turn(fractions, shape.orientation)
    else:
        problems.append(Problem(label_file, f"{sizes}; restore the picture or correct the size"))
    return fractions * size, shape.width * shape.height / (width * height)


def _turn(fractions: np.ndarray, orientation: int) -> np.ndarray:
    """Apply one of the EXIF orientations that swap the axes, 5 to 8, to boxes in fractions."""
    turned = fractions[:, [1, 0, 3, 2]]
    if orientation in (6, 7):
        turned[:, [0, 2]] = 1 - turned[:, [2, 0]]
    if orientation in (7, 8):
        turned[:, [1, 3]] = 1 - turned[:, [3, 1]]
    return turned
