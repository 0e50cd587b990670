"""The geometry of single boxes. Distances are in sizes, which perspective affects far less than pixels.

These run for every box several times a second, so the busiest avoid `min` and `max`, which are slow calls.
"""

import math
from collections.abc import Sequence

Box = Sequence[float]
"""Left, top, right, bottom."""
Cut = tuple[bool, bool, bool, bool]
"""Which of a box's sides are the picture's edge, and not the object's."""

_EDGE = 0.004


def size_of(box: Box) -> float:
    area = (box[2] - box[0]) * (box[3] - box[1])
    return math.sqrt(area) if area > 1 else 1.0


def foot_of(box: Box) -> tuple[float, float]:
    """Where the object touches the ground."""
    return (box[0] + box[2]) / 2, box[3]


def cut_sides(box: Box, size: tuple[int, int]) -> Cut:
    width, height = size
    margin = 1 + _EDGE * (width if width > height else height)
    return box[0] < margin, box[1] < margin, box[2] > width - margin, box[3] > height - margin


def gap(first: Box, second: Box) -> float:
    """The clear space between two boxes, in their mean size."""
    across = max(0.0, first[0] - second[2], second[0] - first[2])
    down = max(0.0, first[1] - second[3], second[1] - first[3])
    return 2 * math.hypot(across, down) / (size_of(first) + size_of(second))


def covered_share(box: Box, cover: Box) -> float:
    left, top, right, bottom = box
    if cover[0] >= right or cover[2] <= left or cover[1] >= bottom or cover[3] <= top:
        return 0.0
    width, height = min(right, cover[2]) - max(left, cover[0]), min(bottom, cover[3]) - max(top, cover[1])
    return width * height / size_of(box) ** 2


def iou(first: Box, second: Box) -> float:
    share = covered_share(first, second)
    return share / (1 + (size_of(second) / size_of(first)) ** 2 - share)


def agreement(first: tuple[float, float], second: tuple[float, float]) -> float:
    """Of two unit headings: 1 where they are the same, and -1 where they are opposite."""
    return first[0] * second[0] + first[1] * second[1]


def are_alike(first: Box, second: Box, ratio: float) -> bool:
    """Whether they are of a size, and so at much the same distance from the camera."""
    return 1 / ratio < size_of(first) / size_of(second) < ratio
