"""Which slow vehicles belong together."""

from collections.abc import Callable, Iterator, Sequence

from pipeline.rules.boxes import Box, are_alike, gap, size_of
from pipeline.rules.road.movers import Mover

CRAWLING = 0.35
"""Sizes a second."""
_NEAR = 1.5
_ALIKE = 3.0


def neighbours(box: Box, vehicles: Sequence[Mover]) -> Iterator[Mover]:
    # In a jam this is asked for every vehicle, so first drop those too far off to be near at any size.
    reach = _NEAR * (1 + _ALIKE) / 2 * size_of(box)
    left, top, right, bottom = box[0] - reach, box[1] - reach, box[2] + reach, box[3] + reach
    around = [
        other
        for other in vehicles
        if other.box[3] >= top and other.box[1] <= bottom and other.box[2] >= left and other.box[0] <= right
    ]
    return (other for other in around if gap(box, other.box) < _NEAR and are_alike(box, other.box, _ALIKE))


def queue_at(
    box: Box, vehicles: Sequence[Mover], joins: Callable[[Mover], bool] | None = None
) -> Iterator[Mover]:
    """All that a chain of neighbours links to the box, nearest links first."""
    boxes, met = [box], set()
    for member in boxes:
        for other in neighbours(member, vehicles):
            if other not in met:
                met.add(other)
                if joins is None or joins(other):
                    boxes.append(other.box)
                    yield other
