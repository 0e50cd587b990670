"""Incidents that follow a moving track, and pass to its successor when the tracker loses it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pipeline.rules.boxes import are_alike, gap
from pipeline.rules.road.incident import Incident
from pipeline.rules.road.movers import Mover
from pipeline.rules.road.roadway import Moment
from sinks.event import Event

_OVERLAP_S = 0.6
"""A new id may begin this long before the old one is last shown."""


@dataclass(slots=True)
class Case:
    incident: Incident
    mover: Mover
    findings: dict[str, Any] = field(default_factory=dict)
    """For the end event."""

    @property
    def mover_seen_s(self) -> float:
        return self.mover.trail[-1].time_s


class Cases:
    def __init__(self, kind: str, over_after_s: float) -> None:
        self._kind = kind
        self._over_after_s = over_after_s
        self.open: dict[int, Case] = {}
        """By the id that each track has now."""

    def offend(self, moment: Moment, mover: Mover, since_s: float, **data: Any) -> Iterator[Event]:
        """The mover is at it now. That starts an incident, unless one is open for it."""
        now = moment.time_s
        if case := self.open.get(mover.track_id) or self._inherit(now, mover):
            case.incident.seen_s, case.incident.box = now, mover.box
            return
        carriageway = moment.road.name_under(mover.box)
        incident = Incident(self._kind, carriageway, mover.track_id, mover.label, mover.box, since_s, now)
        self.open[mover.track_id] = Case(incident, mover)
        yield incident.start(**data)

    def expire(self, time_s: float) -> Iterator[Event]:
        for track_id, case in list(self.open.items()):
            if time_s - case.incident.seen_s > self._over_after_s:
                del self.open[track_id]
                yield case.incident.end(**case.findings)

    def interrupt(self) -> Iterator[Event]:
        cases, self.open = self.open, {}
        for case in cases.values():
            yield case.incident.end(interrupted=True, **case.findings)

    def _inherit(self, now: float, mover: Mover) -> Case | None:
        heirless = [
            (gap(case.mover.box, mover.first.box), track_id)
            for track_id, case in self.open.items()
            if case.mover_seen_s < now and _succeeds(mover, case)
        ]
        if not heirless:
            return None
        case = self.open[mover.track_id] = self.open.pop(min(heirless)[1])
        case.mover = mover
        return case


def _succeeds(mover: Mover, case: Case) -> bool:
    """Whether the mover began when and where the case's own was lost."""
    lost, first = case.mover, mover.first
    unseen_s = first.time_s - case.mover_seen_s
    if unseen_s < -_OVERLAP_S or not are_alike(lost.box, first.box, 2.5):
        return False
    if lost.heading and mover.heading and lost.is_faster(1.0):  # One that starts behind it is a follower.
        ahead = sum(
            (first.box[axis] + first.box[axis + 2] - lost.box[axis] - lost.box[axis + 2])
            / 2
            * lost.heading[axis]
            for axis in (0, 1)
        )
        if ahead < -lost.size:
            return False
    return gap(lost.box, first.box) <= 0.5 + (lost.pace or 1.0) * max(0.0, unseen_s)
