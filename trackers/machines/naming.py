"""One label for each machine, although from some sides it looks like another kind."""

from collections.abc import Collection

import numpy as np
import supervision as sv

from trackers.machines.machine import Machine, overlap
from trackers.track import Track

_SAME_MACHINE = 0.6
_NAMING_S = 2.2
_UPRIGHT = 1.2
_CLEAR_LEAD = 3.0
"""Over the next class, to be shown without waiting. That is about half as high a score again."""
_UPSET = 1.8
"""Over the label shown, to replace it."""


def without_people(machines: sv.Detections, others: sv.Detections) -> sv.Detections:
    """Less the upright boxes that were also taken for something else: a worker in orange, usually."""
    upright = np.flatnonzero(np.diff(machines.xyxy[:, 1::2]) > _UPRIGHT * np.diff(machines.xyxy[:, ::2]))
    mistaken = [
        row for row in upright if any(overlap(machines.xyxy[row], box)[0] > 0.5 for box in others.xyxy)
    ]
    return machines.select(~np.isin(np.arange(len(machines)), mistaken))


def vote(track: Track, box: np.ndarray, found: sv.Detections, wanted: Collection[int]) -> None:
    """Every class that was `found` at this box has a say, and confident views count for far more."""
    scores: dict[int, float] = {}
    for other, class_id, score in zip(
        found.xyxy, np.asarray(found.class_id).tolist(), np.asarray(found.confidence).tolist(), strict=True
    ):
        if overlap(box, other)[0] > _SAME_MACHINE:
            scores[class_id] = max(score, scores.get(class_id, 0.0))
    votes = track.votes
    for class_id, score in scores.items():
        votes[class_id] = votes.get(class_id, 0.0) + score**3
    leader = max(votes, key=votes.__getitem__, default=track.class_id)
    if not track.confirmed or votes[leader] > _UPSET * votes.get(track.class_id, 0.0):
        track.class_id = leader
    if track.class_id in wanted:
        track.label_id = track.class_id


def is_named(machine: Machine) -> bool:
    """One that works where it stands soon shows another side, so only one that drives by is named early."""
    first, second, *_ = sorted([*machine.track.votes.values(), 0.0, 0.0], reverse=True)
    early = first > _CLEAR_LEAD * second and machine.movement.driving
    return early or machine.seen_s - machine.entered_s > _NAMING_S
