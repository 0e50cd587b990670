"""People too near a machine at work, anything in a zone that forbids it, and whatever stirs after hours."""

import logging
import math
from collections.abc import Iterator, Sequence

from pipeline.config.hours import Hours
from pipeline.config.site import SafetySettings
from pipeline.ground import Ground
from pipeline.rules.protocol import Scene
from pipeline.rules.site.activity import Machine
from pipeline.rules.site.alerts import Alerts
from pipeline.rules.site.area import Area
from pipeline.rules.site.clock import Instant, SiteClock
from pipeline.rules.site.distance import estimated_m, measured_m
from pipeline.rules.site.people import People, Person
from sinks.event import Event

log = logging.getLogger(__name__)

_CLEAR = 1.2
"""How far beyond the limit a person must get for an encounter to end."""


class Safety:
    def __init__(
        self,
        source: str,
        settings: SafetySettings,
        exclusions: Sequence[tuple[Area, Hours | None]],
        ground: Ground | None,
        clock: SiteClock,
    ) -> None:
        self._source = source
        self._settings = settings
        self._ground = ground
        self._clock = clock
        self._people = People(settings.people or ())
        self._exclusions = [
            (area, hours, Alerts("intrusion", area.name, 0.5, 3.0)) for area, hours in exclusions
        ]
        self._encounters = Alerts("proximity", None, lasting_s=0.35, over_after_s=4.0)
        self._presence = Alerts("after_hours", None, lasting_s=1.5, over_after_s=30.0)
        self._movement = Alerts("after_hours", None, lasting_s=1.5, over_after_s=30.0)
        self._needs_clock = bool(settings.working_hours) or any(hours for _, hours in exclusions)

    def update(self, scene: Scene, machines: Sequence[Machine]) -> Iterator[Event]:
        now, local = scene.time_s, self._clock.local(Instant.of(scene))
        people = self._people.on_foot(scene, machines)
        active = [machine for machine in machines if machine.active]
        for person in people if self._settings.proximity else ():
            for machine in active:
                self._note_encounter(scene, person, machine)
        for area, hours, alerts in self._exclusions:
            if hours is None or local is None or hours.include(local):
                self._note_intruders(scene, area, alerts, {person.track_id for person in people})
        if local and self._settings.working_hours and not self._settings.working_hours.include(local):
            for each in people:
                self._presence.note(now, each.track_id, each.label, each.box).findings["kind"] = "presence"
            for mover in active:
                self._movement.note(now, mover.track_id, mover.label, mover.box).findings["kind"] = "movement"
        if self._needs_clock and local is None:
            self._needs_clock = False
            log.warning(
                "%s: its start time is unknown, so nothing counts as after hours and "
                "exclusion zones always hold. Give the source a 'start'.", self._source,
            )  # fmt: skip
        in_view = {track_id for track_id, _, _ in scene.objects}
        for alerts in self._all_alerts():
            yield from alerts.events(now, in_view)

    def forget(self, track_id: int) -> None:
        self._people.forget(track_id)

    def interrupt(self, time_s: float) -> Iterator[Event]:
        for alerts in self._all_alerts():
            yield from alerts.interrupt(time_s)

    def _all_alerts(self) -> list[Alerts]:
        return [
            self._encounters,
            self._presence,
            self._movement,
            *(alerts for _, _, alerts in self._exclusions),
        ]

    def _note_intruders(self, scene: Scene, area: Area, alerts: Alerts, on_foot: set[int]) -> None:
        for track_id, label, box in scene.objects:
            watched = label in area.classes and (track_id in on_foot or label not in self._people.classes)
            if watched and area.holds(box, alerts.is_open(track_id)):
                alerts.note(scene.time_s, track_id, label, box)

    def _note_encounter(self, scene: Scene, person: Person, machine: Machine) -> None:
        settings = self._settings
        ground = None if scene.conditions.moved else self._ground  # A calibration holds for its own view.
        distance_m = measured_m(ground, person.box, machine.box) if ground else None
        estimated = distance_m is None
        if distance_m is None:
            distance_m = estimated_m(
                person.box, person.height_px, settings.person_height_m, machine.box, scene.size
            )
        is_open = self._encounters.is_open(person.track_id, machine.track_id)
        if distance_m > settings.distance_m * (_CLEAR if is_open else 1):
            return
        alert = self._encounters.note(
            scene.time_s, person.track_id, person.label, person.box, machine.track_id
        )
        if round(distance_m, 1) < alert.findings.get("distance_m", math.inf):
            alert.findings = {
                "distance_m": round(distance_m, 1),
                "estimated": estimated,
                "least_at_s": round(scene.time_s, 3),
                "other_track_id": machine.track_id,
                "other_label": machine.label,
                "other_box": [round(side) for side in machine.box],
                "machine_state": machine.state,
            }
