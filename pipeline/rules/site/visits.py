"""Each stay of a machine in a zone."""

from collections.abc import Iterator, Sequence

from pipeline.rules.site.area import Area
from pipeline.rules.site.clock import Instant, SiteClock
from pipeline.rules.site.timesheet import Timesheet, Visit, stay
from sinks.event import Event

_LEFT_AFTER_S = 2.0
_UNBROKEN_S = 3.0


class Visits:
    def __init__(self, areas: Sequence[Area], shortest_s: float, clock: SiteClock) -> None:
        self._areas = areas
        self._shortest_s = shortest_s
        self._clock = clock

    def sighted(self, sheet: Timesheet, now: Instant) -> Iterator[Event]:
        for area in self._areas:
            visit = sheet.visiting.get(area.name)
            if (visit or sheet.label in area.classes) and area.holds(sheet.box, visit is not None):
                visit = sheet.visiting.setdefault(area.name, Visit(now, now))
                if (unseen_s := now.since(visit.departure)) > _UNBROKEN_S:
                    visit.unobserved_s += unseen_s
                visit.departure = now
            elif visit and now.since(visit.departure) > _LEFT_AFTER_S:
                yield from self._report(sheet, area.name, sheet.visiting.pop(area.name))

    def end(self, sheet: Timesheet) -> Iterator[Event]:
        visiting, sheet.visiting = sheet.visiting, {}
        for zone, visit in visiting.items():
            yield from self._report(sheet, zone, visit)

    def interrupt(self, sheet: Timesheet) -> Iterator[Event]:
        """Report them as far as they went. Should the footage resume, they go on."""
        for zone, visit in list(sheet.visiting.items()):
            if events := list(self._report(sheet, zone, visit, interrupted=True)):
                sheet.visiting[zone] = Visit(visit.departure, visit.departure, continued=True)
                yield from events

    def _report(
        self, sheet: Timesheet, zone: str, visit: Visit, interrupted: bool = False
    ) -> Iterator[Event]:
        duration_s = visit.departure.since(visit.arrival)
        if duration_s <= (0 if visit.continued else self._shortest_s):
            return
        if not visit.continued:
            sheet.visits, sheet.reported = sheet.visits + 1, False
        timing = {"duration_s": round(duration_s, 3), "unobserved_s": round(visit.unobserved_s, 3)}
        marks = {"interrupted": interrupted, "continued": visit.continued}
        data = {"day": self._clock.day(visit.arrival), **stay(self._clock, visit.arrival, visit.departure)}
        yield sheet.event("visit", data | timing | {key: True for key in marks if marks[key]}, zone or None)
