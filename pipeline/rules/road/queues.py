"""Which slow vehicles belong together."""

from collections.abc import Sequence

from pipeline.rules.boxes import Box, are_alike, gap

CRAWLING = 0.35
"""Sizes a second."""
_NEAR = 1.5
_ALIKE = 3.0


def are_neighbours(first: Box, second: Box) -> bool:
    return gap(first, second) < _NEAR and are_alike(first, second, _ALIKE)


def queue_of(box: Box, others: Sequence[Box]) -> tuple[list[Box], list[Box]]:
    """The box with all that a chain of neighbours joins to it, and the rest."""
    queue, rest = [box], list(others)
    for member in queue:
        apart: list[Box] = []
        for other in rest:
            (queue if are_neighbours(member, other) else apart).append(other)
        rest = apart
    return queue, rest
