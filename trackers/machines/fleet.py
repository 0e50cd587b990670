"""A tracker for machines, which keep their ids while they are parked, hidden or away."""

import math
from collections.abc import Collection, Sequence

import numpy as np
import supervision as sv

from trackers import evidence
from trackers.machines.identity import likelihood, paired
from trackers.machines.kinds import Kind, kind_of
from trackers.machines.machine import Machine
from trackers.machines.naming import is_named, vote
from trackers.sightings import Sightings
from trackers.track import EndedTrack, Point

_PROOF = 0.6
_PROOF_HITS = 3
_SHORT_SCENE = 8
_COAST_S = 4.0
_TRAVELLING_COAST_S = 0.6
_LOST_MISSES = 3
_LONGEST_UNDETECTED_S = 600.0
"""A place that merely stays the same is no proof for ever."""
_TRUST_S = 10.0
"""For each sighting, so that a brief mistake is not kept."""
_DROVE_OFF_S = 5.0
_HIDDEN_S = 1800.0
_REMEMBERED_S = 12 * 3600.0
_MOST_LOST = 100
_SURE = 1.25
"""Times the model's confidence: the mean score asked of what has not moved, as containers never do."""
_PART = 0.7


class Fleet:
    def __init__(
        self, class_names: Sequence[str], size: tuple[int, int], confidence: float, wanted: Collection[int]
    ) -> None:
        self.in_view: list[Machine] = []
        """Proven or not."""
        self.newcomer = False
        """Whether something has just appeared that another detection would prove or disprove."""
        self._lost: list[Machine] = []
        self._shown: list[Machine] = []
        self._names = list(class_names)
        self._wanted = frozenset(wanted)
        self._size = size
        self._confidence = confidence
        self._updated_s: float | None = None
        self._released_s: float | None = None
        self._updates = 0

    def remember(self, track_id: int, label: str, box: Sequence[float]) -> None:
        """A machine that an earlier run knew."""
        if label in self._names:
            machine = Machine.at(0.0, np.array(box, float))
            track, machine.closed = machine.track, True
            track.class_id = track.label_id = self._names.index(label)
            track.track_id, track.shown_until_s, track.votes = track_id, -math.inf, {track.class_id: 1.0}
            self._lost.append(machine)

    def update(self, time_s: float, detections: sv.Detections, offset: np.ndarray) -> None:
        """Take one frame's machines, in the picture steadied by `offset`."""
        seen = Sightings.of(detections, self._confidence)
        step_s = None if self._updated_s is None else time_s - self._updated_s
        owners = {row: self.in_view[index] for index, row in paired(self.in_view, seen)}
        seen.mark_echoes_of(np.array([row for row, owner in owners.items() if owner.track.confirmed], int))
        for machine in self.in_view:
            machine.misses += 1
        for row in np.flatnonzero(evidence.may_start(seen, self._confidence)).tolist():
            if row not in owners:
                owners[row] = Machine.at(time_s, seen.boxes[row])
                self.in_view.append(owners[row])
        gains = evidence.gained(seen, np.zeros(len(seen.score)), step_s, self._confidence)
        self.newcomer = False
        for row, machine in owners.items():
            machine.observe(
                time_s, seen.boxes[row], float(seen.score[row]), seen.appearance[row].astype(float)
            )
            machine.note_edges(offset, self._size)
            if machine.track.hits == 1:
                machine.came_by_edge = bool(self._updates and machine.edges.any())
            vote(machine.track, machine.box, detections, self._wanted)
            if not machine.track.confirmed:
                machine.track.weigh(float(gains[row]), bool(seen.echo[row]))
                self.newcomer |= machine.track.hits < _PROOF_HITS and gains[row] > 0 and not seen.echo[row]
        self._updated_s, self._updates = time_s, self._updates + 1

    def prove(self, next_id: int) -> int:
        """After an update, and once the machines' movement is measured. Returns the next free id."""
        for machine in list(self.in_view):
            if not (machine.track.confirmed or machine.misses) and self._is_proven(machine):
                next_id = self._confirm(machine, next_id)
        return next_id

    def expire(self, time_s: float) -> None:
        """After an update, and once it is known which of the machines that it missed are undisturbed."""
        for machine in [machine for machine in self.in_view if machine.misses]:
            track = machine.track
            if not track.confirmed:
                track.evidence -= evidence.lost(None)
                if machine.misses >= _LOST_MISSES:
                    self.in_view.remove(machine)
            elif machine.undisturbed and time_s - machine.detected_s < min(
                _LONGEST_UNDETECTED_S, _TRUST_S * track.hits
            ):
                machine.seen_s = time_s
                track.path.append([time_s, *track.path[-1][1:]])
            else:
                if track.shown_until_s == math.inf:
                    machine.lost_travelling = machine.movement.travelling
                    coast_s = _TRAVELLING_COAST_S if machine.lost_travelling else _COAST_S
                    track.shown_until_s = machine.seen_s + coast_s
                if machine.misses >= _LOST_MISSES and (
                    machine.drove_off or time_s - machine.seen_s > _COAST_S
                ):
                    self._lose(machine, time_s)

    def lose_all(self, time_s: float, next_id: int, cut: bool) -> int:
        """At a cut or a break. They may be found again after it. Returns the next free id."""
        for machine in list(self.in_view):
            track = machine.track
            # In a scene too short to prove anything, such as a still, being seen throughout is enough.
            throughout = (
                track.hits == self._updates <= _SHORT_SCENE
                and track.total_score >= track.hits * self._confidence
            )
            if throughout and (is_named(machine) or not cut):
                next_id = self._confirm(machine, next_id)
            if track.confirmed:
                machine.lost_travelling = machine.movement.travelling
                self._lose(machine, time_s)
        self.in_view, self._updated_s, self._updates = [], None, 0
        return next_id

    def release(self, time_s: float, can_see: bool) -> tuple[list[tuple[Machine, Point]], list[Machine]]:
        """The machines in the frame at `time_s`, and those whose tracks end with it. Times must rise."""
        elapsed_s = min(1.0, time_s - self._released_s) if self._released_s is not None and can_see else 0.0
        self._released_s, ended = time_s, []
        shown = [(machine, point) for machine in self._shown if (point := machine.track.point_at(time_s))]
        self._shown = [
            each for each in self._shown if not each.track.ended or time_s < each.track.shown_until_s
        ]
        for machine in list(self._lost):
            machine.absent_s += elapsed_s * (time_s > machine.track.shown_until_s)
            is_over = machine.absent_s > (_DROVE_OFF_S if machine.drove_off else _HIDDEN_S)
            if not machine.closed and (is_over or len(self._lost) > _MOST_LOST):
                machine.closed = True
                ended.append(machine)
            forgotten = is_over if self._kind(machine) is Kind.TRUCK else machine.absent_s > _REMEMBERED_S
            if forgotten or len(self._lost) > _MOST_LOST:
                self._lost.remove(machine)
        return shown, ended

    def close_all(self) -> list[Machine]:
        """The lost machines whose tracks had not yet ended."""
        still_open = [machine for machine in self._lost if not machine.closed]
        for machine in still_open:
            machine.closed = True
        return still_open

    def label(self, machine: Machine) -> str:
        return self._names[machine.track.label_id]

    def summary(self, machine: Machine, box: Sequence[float]) -> EndedTrack:
        track = machine.track
        confidence = track.total_score / track.hits
        return EndedTrack(
            track.track_id, self.label(machine), tuple(box), track.first_s, machine.seen_s, confidence
        )

    def _is_proven(self, machine: Machine) -> bool:
        track = machine.track
        if track.evidence < _PROOF or track.hits < _PROOF_HITS:
            return False
        if machine.movement.resting:  # Then waiting brings no better view.
            return track.total_score >= _SURE * self._confidence * track.hits
        return is_named(machine)

    def _confirm(self, machine: Machine, next_id: int) -> int:
        track = machine.track
        if track.confirmed or self._is_a_part(machine):
            return next_id
        missing = [each for each in self.in_view if each.track.confirmed and each.misses >= _LOST_MISSES - 1]
        missing = [each for each in missing if not each.undisturbed]
        odds = {each: likelihood(each, machine, self._kind(each)) for each in (*self._lost, *missing)}
        if odds and odds[earlier := max(odds, key=odds.__getitem__)]:
            self._succeed(earlier, machine)
        elif track.class_id in self._wanted:
            track.track_id, next_id = next_id, next_id + 1
        else:
            return next_id
        track.confirmed = True
        self._shown.append(machine)
        return next_id

    def _is_a_part(self, machine: Machine) -> bool:
        """Detectors also box an excavator's arm or body alone, and two machines as one."""
        return any(
            other.track.confirmed
            and other.seen_s >= machine.entered_s
            and any(inside > _PART for _, inside in other.overlaps(machine.box))
            and (other.track.class_id == machine.track.class_id or other.unlikeness(machine.colours) < 1)
            for other in self.in_view
        )

    def _succeed(self, earlier: Machine, machine: Machine) -> None:
        old, new = earlier.track, machine.track
        if earlier in self.in_view:
            self._lose(earlier, max(earlier.seen_s, new.shown_from_s, self._released_s or 0.0))
        self._lost.remove(earlier)
        new.track_id, new.shown_from_s = old.track_id, max(new.shown_from_s, old.shown_until_s + 1e-6)
        new.class_id, new.label_id = old.class_id, old.label_id
        new.votes = {key: old.votes.get(key, 0.0) + new.votes.get(key, 0.0) for key in old.votes | new.votes}
        if not earlier.closed:
            new.first_s, new.hits, new.total_score = (
                old.first_s,
                new.hits + old.hits,
                new.total_score + old.total_score,
            )

    def _lose(self, machine: Machine, time_s: float) -> None:
        machine.track.shown_until_s, machine.track.ended = min(machine.track.shown_until_s, time_s), True
        self.in_view.remove(machine)
        self._lost.append(machine)

    def _kind(self, machine: Machine) -> Kind:
        return kind_of(self.label(machine))
