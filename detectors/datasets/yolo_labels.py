"""One YOLO label file: a line for each object, in fractions of the picture."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from detectors.datasets.drafts import MAX_BOXES, DraftBox, parse_numbers, polygon_corners
from detectors.datasets.files import MAX_LABEL_MEGABYTES, read_lines
from detectors.datasets.problems import DatasetError, Problem

# Boxes may hang over the edge, but a value beyond this can only be in pixels or per cent.
_LARGEST_FRACTION = 1.5


def read_label_file(
    path: Path, class_names: Sequence[str], *, keypoints: bool = False
) -> tuple[list[DraftBox], list[Problem]]:
    try:
        lines = read_lines(path, MAX_LABEL_MEGABYTES)
    except DatasetError as error:
        return [], error.problems
    boxes, problems = [], []
    for number, line in lines:
        if fields := line.partition("#")[0].split():
            try:
                boxes.append(_parse_box(fields[:5] if keypoints else fields, class_names, number))
            except ValueError as error:
                problems.append(Problem(path, str(error), number))
            if len(boxes) + len(problems) > MAX_BOXES:  # The check refuses the picture either way.
                break
    return boxes, problems


def _parse_box(fields: list[str], class_names: Sequence[str], line: int) -> DraftBox:
    if len(fields) < 5:
        raise ValueError(
            f"expected 'class x y width height' with spaces between, but found {' '.join(fields)!r:.60}"
        )
    class_id, *values = parse_numbers(fields)
    if not (class_id.is_integer() and 0 <= class_id < len(class_names)):
        raise ValueError(
            f"class {fields[0]} is not among the named classes, 0 to {len(class_names) - 1}; "
            "correct it or add its name"
        )
    if len(values) % 2 and (len(values) == 5 or values[-1].is_integer()):
        values.pop()  # CVAT appends a track id, and detectors append a score.
    if (largest := max(map(abs, values))) > _LARGEST_FRACTION:
        raise ValueError(
            f"{largest:g} is not a fraction of the picture; divide pixels by its width and height"
        )
    if len(values) > 4:
        return DraftBox(class_names[int(class_id)], polygon_corners(values), line)
    x, y, width, height = values
    return DraftBox(
        class_names[int(class_id)], (x - width / 2, y - height / 2, x + width / 2, y + height / 2), line
    )
