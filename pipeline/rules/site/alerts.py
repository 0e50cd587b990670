"""Things that start once they have lasted, and end once they have been over a while: two events each."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pipeline.rules.boxes import Box, are_alike, gap
from pipeline.rules.road.incident import Incident
from sinks.event import Event

_LAPSE_S = 1.0
_SAME_PLACE = 1.5
"""Sizes between where one track was lost and another found, for them to be one person."""


@dataclass(slots=True)
class Alert:
    incident: Incident
    started: bool = False
    findings: dict[str, Any] = field(default_factory=dict)
    """For both events, as they stand at the time."""


class Alerts:
    def __init__(self, kind: str, zone: str | None, lasting_s: float, over_after_s: float) -> None:
        self._kind = kind
        self._zone = zone
        self._lasting_s = lasting_s
        self._over_after_s = over_after_s
        self._alerts: dict[tuple[int, int | None], Alert] = {}
        """By the id that each track has now, and that of the other party."""

    def is_open(self, track_id: int, other_id: int | None = None) -> bool:
        alert = self._alerts.get((track_id, other_id))
        return alert is not None and alert.started

    def note(self, time_s: float, track_id: int, label: str, box: Box, other_id: int | None = None) -> Alert:
        """It is happening now."""
        fresh = Alert(Incident(self._kind, self._zone, track_id, label, box, time_s, time_s))
        alert = self._alerts.setdefault((track_id, other_id), fresh)
        alert.incident.seen_s, alert.incident.box = time_s, box
        return alert

    def events(self, time_s: float, in_view: set[int]) -> Iterator[Event]:
        for key, alert in list(self._alerts.items()):
            incident = alert.incident
            if key not in self._alerts:
                continue
            if time_s - incident.seen_s > (self._over_after_s if alert.started else _LAPSE_S):
                del self._alerts[key]
                if alert.started:
                    yield incident.end(**alert.findings)
            elif not alert.started and not self._inherit(key, in_view):
                alert.started = incident.seen_s - incident.since_s >= self._lasting_s
                if alert.started:
                    yield incident.start(**alert.findings)

    def interrupt(self, time_s: float) -> Iterator[Event]:
        alerts, self._alerts = self._alerts, {}
        for alert in alerts.values():
            if alert.started:
                yield alert.incident.end(time_s - alert.incident.seen_s < _LAPSE_S, **alert.findings)

    def _inherit(self, key: tuple[int, int | None], in_view: set[int]) -> bool:
        """A track that appears where an open alert's own was lost carries it on."""
        new = self._alerts[key].incident
        for (track_id, other_id), alert in self._alerts.items():
            old = alert.incident
            lost = alert.started and track_id not in in_view and (other_id, old.label) == (key[1], new.label)
            if lost and gap(old.box, new.box) < _SAME_PLACE and are_alike(old.box, new.box, 2.0):
                old.seen_s, old.box = new.seen_s, new.box
                self._alerts[key] = self._alerts.pop((track_id, other_id))
                return True
        return False
