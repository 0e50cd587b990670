"""Vehicles that keep going against the drawn direction, or against the learnt flow."""

from collections.abc import Iterator
from dataclasses import dataclass

from pipeline.rules.boxes import agreement
from pipeline.rules.road.cases import Cases
from pipeline.rules.road.movers import Mover, Step
from pipeline.rules.road.roadway import Moment
from sinks.event import Event

_AGAINST_LEARNT = -0.75
"""A cosine. Crossing or turning is not against the flow."""
_AGAINST_DRAWN = -0.35
"""Looser, since perspective fans the lanes out around the one direction that was given."""
_LEAST_VOTES = 4
_LEAST_SIZES = 2.0
_LEAST_STEPS = 3
_MOST_SIZES_A_STEP = 1.0
"""So that one leap between two vehicles proves nothing."""
_OVER_AFTER_S = 4.0
_FORGET_AFTER_S = 10.0


@dataclass(slots=True)
class _Run:
    since_s: float
    stepped_s: float
    sizes: float = 0.0
    steps: int = 0


class WrongWay:
    def __init__(self) -> None:
        self._runs: dict[int, _Run] = {}
        self._cases = Cases("wrong_way", _OVER_AFTER_S)

    def update(self, moment: Moment) -> Iterator[Event]:
        now = moment.time_s
        for vehicle in moment.vehicles:
            if vehicle.step:
                self._judge(moment, vehicle, vehicle.step)
            if (
                (run := self._runs.get(vehicle.track_id))
                and run.sizes >= _LEAST_SIZES
                and run.steps >= _LEAST_STEPS
            ):
                basis = "learnt" if moment.road.drawn_direction(vehicle.box) is None else "drawn"
                yield from self._cases.offend(moment, vehicle, run.since_s, basis=basis)
        # One that has stopped still faces the wrong way, so only a track that has gone is forgotten.
        present = {vehicle.track_id for vehicle in moment.vehicles}
        self._runs = {
            track_id: run
            for track_id, run in self._runs.items()
            if now - run.stepped_s < _FORGET_AFTER_S or (track_id in present and track_id in self._cases.open)
        }
        yield from self._cases.expire(now)

    def interrupt(self) -> Iterator[Event]:
        self._runs = {}
        return self._cases.interrupt()

    def _judge(self, moment: Moment, vehicle: Mover, step: Step) -> None:
        now, road, track_id = moment.time_s, moment.road, vehicle.track_id
        direction, against = road.drawn_direction(vehicle.box), _AGAINST_DRAWN
        if direction is None:
            if (flow := road.learnt.flow_under(vehicle.box)) is None or flow.votes < _LEAST_VOTES:
                return
            direction, against = flow.heading or (0.0, 0.0), _AGAINST_LEARNT
        along = agreement(step.heading, direction)
        sizes = min(step.sizes, _MOST_SIZES_A_STEP)
        if along <= against:
            run = self._runs.setdefault(track_id, _Run(now - step.duration_s, now))
            run.sizes, run.steps, run.stepped_s = min(run.sizes + sizes, 2 * _LEAST_SIZES), run.steps + 1, now
            road.learnt.doubt(track_id)
        elif track_id in self._runs and (along > -against or track_id not in self._cases.open):
            self._runs[track_id].sizes -= sizes
            if self._runs[track_id].sizes <= 0:
                del self._runs[track_id]
