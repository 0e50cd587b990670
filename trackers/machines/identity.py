"""Which sighting continues which machine, and which lost machine a newly found one is."""

import math
from collections.abc import Sequence

import numpy as np

from trackers.assignment import best_pairs
from trackers.machines.kinds import Kind
from trackers.machines.machine import Machine, area, overlap
from trackers.sightings import Sightings

_LEAST_FIT = 0.2
_SAME_PLACE = 0.3
_CLASS_COST = 0.15
_COLOUR_COST = 0.15
_DOUBT_COST = 0.2
_HIDDEN_DRIVE_S = 180.0


def paired(machines: Sequence[Machine], seen: Sightings) -> list[tuple[int, int]]:
    fits = np.array([[_fit(machine, seen, row) for row in range(len(seen.score))] for machine in machines])
    if not fits.size:
        return []
    return [(int(machine), int(row)) for machine, row in zip(*best_pairs(fits), strict=True)]


def _fit(machine: Machine, seen: Sightings, row: int) -> float:
    box = seen.boxes[row]
    iou, inside = overlap(machine.box, box)
    sizes = math.sqrt(area(machine.box)), math.sqrt(area(box))
    alike = min(sizes) / max(sizes)
    # An arm doubles a box from one detection to the next, and a fast truck leaves its own behind.
    apart = math.dist(machine.box[:2] + machine.box[2:], box[:2] + box[2:]) / sum(sizes)
    place = max(iou, 0.6 * inside * alike, 0.45 * alike * (1 - apart / 2.5) if machine.misses < 2 else 0)
    other_class = machine.track.class_id != seen.class_id[row]
    fit = (
        place
        - _CLASS_COST * other_class
        - _COLOUR_COST * max(0.0, machine.unlikeness(seen.appearance[row]) - 0.5)
    )
    if fit < _LEAST_FIT:
        return 0.0
    return max(1e-3, fit + 0.2 * seen.score[row] - _DOUBT_COST * (not machine.track.confirmed))


def likelihood(lost: Machine, found: Machine, kind: Kind) -> float:
    """That the two are one machine of this kind. Zero rules it out."""
    same_class, unlikeness = lost.track.class_id == found.track.class_id, lost.unlikeness(found.colours)
    if kind is Kind.TRUCK and lost.drove_off:  # The next one will look just the same.
        return 0.0
    place = max(max(iou, 0.4 * inside * same_class) for iou, inside in lost.overlaps(found.box))
    if place > _SAME_PLACE and unlikeness < (2.5 if same_class else 0.7):
        return 1 + place
    if not same_class or unlikeness > 1 or (found.came_by_edge and not lost.edges.any()):
        return 0.0
    if kind is Kind.TRUCK and not (lost.lost_travelling and lost.absent_s < _HIDDEN_DRIVE_S):
        return 0.0
    return 1 / (1 + unlikeness)
