"""The daily record: a timesheet for each machine, kept through blindness, midnight and restarts."""

from collections.abc import Iterator, Mapping
from typing import Any

from pipeline.rules.protocol import Scene
from pipeline.rules.site.activity import Machine
from pipeline.rules.site.clock import Instant, SiteClock
from pipeline.rules.site.timesheet import AWAY, OBSERVED, UNOBSERVED, Timesheet
from pipeline.rules.site.visits import Visits
from sinks.event import Event
from trackers.machines.kinds import Kind, kind_of

_REPORT_EVERY_S = 300.0
_LONGEST_BREAK_S = 31 * 86_400
"""After a longer one, nothing suggests that the same machines stood there throughout."""
_DATED_BACK_S = 15.0
"""A machine's first state counts from when it came into view, if it was judged this soon."""
_BRIEF_S = 5.0
"""A machine lost from view just before the camera is found to be blind has not left."""


class Diary:
    def __init__(self, clock: SiteClock, visits: Visits) -> None:
        self._clock = clock
        self._visits = visits
        self._sheets: dict[int, Timesheet] = {}
        self._in_view_s: dict[int, float] = {}
        """Since when each machine has been in sight."""
        self._reported_s: float | None = None

    def roster(self) -> dict[str, Any]:
        """What a restart needs to carry on with the day."""
        return {str(track_id): sheet.to_data() for track_id, sheet in self._sheets.items()}

    def carry_on(self, roster: Mapping[str, Any]) -> None:
        self._sheets = {int(key): Timesheet.from_data(data) for key, data in roster.items()}

    def update(self, scene: Scene, machines: Mapping[int, Machine]) -> Iterator[Event]:
        now, can_see = Instant.of(scene), scene.conditions.can_see
        yield from self._pass_midnights(now)
        in_view = [machine for machine in machines.values() if can_see and machine.seen_s == now.media_s]
        self._in_view_s = {each.track_id: self._in_view_s.get(each.track_id, now.media_s) for each in in_view}
        for machine in in_view:
            sheet = self._sheets.get(machine.track_id) or self._open(machine, now)
            sheet.label, sheet.box = machine.label, list(machine.box)
            yield from self._visits.sighted(sheet, now)
        for sheet in self._sheets.values():
            yield from self._follow(sheet, machines.get(sheet.track_id), now, can_see)
        if self._reported_s is None:
            self._reported_s = now.media_s
        elif now.media_s - self._reported_s >= _REPORT_EVERY_S:
            self._reported_s = now.media_s
            for sheet in self._sheets.values():
                judged = machines.get(sheet.track_id)
                yield from sheet.turn(sheet.state, now.at(judged.settled_s(now.media_s)) if judged else now)
                if not sheet.reported:
                    yield from sheet.report(self._clock, "on_site")

    def close(self, track_id: int, now: Instant) -> Iterator[Event]:
        """Its track has ended. Only a truck cannot come back under the same id."""
        if sheet := self._sheets.get(track_id):
            if kind_of(sheet.label) is Kind.TRUCK:
                del self._sheets[track_id]
            yield from self._visits.end(sheet)
            yield from sheet.turn(AWAY, now)
            if not sheet.reported:
                yield from sheet.report(self._clock, "left")

    def lose_sight(self, moment: Instant) -> Iterator[Event]:
        yield from self._pass_midnights(moment.at(moment.media_s - 0.002))
        self._in_view_s = {}
        for sheet in self._sheets.values():
            yield from sheet.turn(UNOBSERVED, moment)

    def interrupt(self, moment: Instant) -> Iterator[Event]:
        """The footage ends or breaks off, so report the day as far as it went."""
        yield from self.lose_sight(moment)
        for sheet in self._sheets.values():
            yield from self._visits.interrupt(sheet)
            if not sheet.reported:
                yield from sheet.report(self._clock, "stopped")

    def _open(self, machine: Machine, now: Instant) -> Timesheet:
        sheet = Timesheet(machine.track_id, machine.label, list(machine.box), self._clock.day(now), now)
        self._sheets[machine.track_id] = sheet
        return sheet

    def _follow(
        self, sheet: Timesheet, machine: Machine | None, now: Instant, can_see: bool
    ) -> Iterator[Event]:
        in_view_s = self._in_view_s.get(sheet.track_id)
        if machine and machine.observed and machine.state and in_view_s is not None:
            if machine.state == sheet.state:
                return
            if sheet.state in OBSERVED:
                since_s = machine.since_s
            else:
                since_s = in_view_s if now.media_s - in_view_s < _DATED_BACK_S else now.media_s
            yield from sheet.turn(machine.state, now.at(since_s))
        elif not can_see or in_view_s is not None:
            if sheet.state in OBSERVED:
                yield from sheet.turn(UNOBSERVED, now)
            elif not can_see and sheet.seconds and now.since(sheet.since) < _BRIEF_S:
                sheet.state = UNOBSERVED
        elif sheet.state != AWAY:
            yield from sheet.turn(AWAY, now)

    def _pass_midnights(self, now: Instant) -> Iterator[Event]:
        for sheet in list(self._sheets.values()):
            while now.unix_s and sheet.day and now.unix_s >= (end_s := self._clock.day_end(sheet.day)):
                midnight = Instant(max(sheet.since.media_s, now.media_s - (now.unix_s - end_s)), end_s)
                if sheet.state == AWAY or now.unix_s - end_s > _LONGEST_BREAK_S:
                    yield from self.close(sheet.track_id, midnight)
                    self._sheets.pop(sheet.track_id, None)
                    break
                yield from sheet.turn(sheet.state, midnight)
                yield from sheet.report(self._clock, "day_ended")
                sheet.begin_day(self._clock.day(midnight))
