"""The geometry of single boxes. Distances are in sizes, which perspective affects far less than pixels."""

import math
from collections.abc import Sequence

Box = Sequence[float]
"""Left, top, right, bottom."""
Cut = tuple[bool, bool, bool, bool]
"""Which of a box's sides are the picture's edge, and not the object's."""

_EDGE = 0.004


def size_of(box: Box) -> float:
    return math.sqrt(max(1.0, (box[2] - box[0]) * (box[3] - box[1])))


def foot_of(box: Box) -> tuple[float, float]:
    """Where the object touches the ground."""
    return (box[0] + box[2]) / 2, box[3]


def cut_sides(box: Box, size: tuple[int, int]) -> Cut:
    margin = 1 + _EDGE * max(size)
    return box[0] < margin, box[1] < margin, box[2] > size[0] - margin, box[3] > size[1] - margin


def gap(first: Box, second: Box) -> float:
    """The clear space between two boxes, in their mean size."""
    across = max(0.0, first[0] - second[2], second[0] - first[2])
    down = max(0.0, first[1] - second[3], second[1] - first[3])
    return 2 * math.hypot(across, down) / (size_of(first) + size_of(second))


def covered_share(box: Box, cover: Box) -> float:
    width = min(box[2], cover[2]) - max(box[0], cover[0])
    if width <= 0:
        return 0.0
    return width * max(0.0, min(box[3], cover[3]) - max(box[1], cover[1])) / size_of(box) ** 2


def agreement(first: tuple[float, float], second: tuple[float, float]) -> float:
    """Of two unit headings: 1 where they are the same, and -1 where they are opposite."""
    return first[0] * second[0] + first[1] * second[1]


def are_alike(first: Box, second: Box, ratio: float) -> bool:
    """Whether they are of a size, and so at much the same distance from the camera."""
    return 1 / ratio < size_of(first) / size_of(second) < ratio
