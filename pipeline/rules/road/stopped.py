"""Vehicles that came to a stand, and are neither queueing nor waiting where traffic usually waits."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from pipeline.rules.boxes import Box, agreement, are_alike, covered_share, foot_of, gap, size_of
from pipeline.rules.road.halts import Halt, Halts
from pipeline.rules.road.incident import Incident
from pipeline.rules.road.movers import Mover
from pipeline.rules.road.queues import CRAWLING, neighbours, queue_at
from pipeline.rules.road.roadway import Moment
from sinks.event import Event

_SMALLEST = 0.018
"""Of the picture's longer side. Further off, moving traffic looks still."""
_QUEUE = 3
_PASSED_BY = 2
_PARKED_AFTER_S = 180.0
_LONGEST_WAIT_S = 150.0
"""At a place where vehicles usually wait, such as traffic lights."""
_SHORTEST_WAIT_S = 3.0
_PATIENCE = 2.5
"""Times the longest wait seen at a place. Giving way for a moment does not excuse a long stand."""
_USUAL_WAITS = 3
_WAITS_WITHIN_S = 1800.0
_MOST_WAITS = 200


@dataclass(slots=True)
class _Watch:
    alone_s: float
    """How long it has been seen standing outside any queue."""
    passers: set[int] = field(default_factory=set)
    incident: Incident | None = None


class Stopped:
    def __init__(self, after_s: float) -> None:
        self._after_s = after_s
        self._halts = Halts()
        self._watches: dict[Halt, _Watch] = {}
        self._waits: deque[tuple[float, Box, float]] = deque(maxlen=_MOST_WAITS)
        """When, where and for how long vehicles stood and drove on."""
        self._sight: tuple[str, bool] | None = None

    def update(self, moment: Moment) -> Iterator[Event]:
        now, conditions = moment.time_s, moment.scene.conditions
        sight, self._sight = self._sight, (conditions.band, conditions.can_see)
        if moment.scene.cut or sight != self._sight:
            self._halts.look_afresh()
        if conditions.health == "frozen":
            for watch in self._watches.values():
                watch.alone_s = 0.0
            return
        for halt in self._halts.update(moment):
            if halt.drove_off and _SHORTEST_WAIT_S < halt.seen_s - halt.since_s < _LONGEST_WAIT_S:
                self._waits.append((now, halt.box, halt.seen_s - halt.since_s))
            if (over := self._watches.pop(halt, None)) and over.incident:
                yield over.incident.end()
        standing = [halt for halt in self._halts.current if halt.seen_s == now]
        places, smallest = {halt.vehicle: halt for halt in standing}, _SMALLEST * max(moment.scene.size)
        for halt in standing:
            if halt.arrived and size_of(halt.box) >= smallest:
                yield from self._watch(moment, halt, places)

    def interrupt(self) -> Iterator[Event]:
        """A vehicle that is still there when the view returns is reported again."""
        watches, self._watches, self._sight = self._watches, {}, None
        for watch in watches.values():
            if watch.incident:
                yield watch.incident.end(interrupted=True)

    def _watch(self, moment: Moment, halt: Halt, places: dict[Mover, Halt]) -> Iterator[Event]:
        now, vehicle = moment.time_s, halt.vehicle
        watch = self._watches.setdefault(halt, _Watch(min(now - halt.since_s, 2.0) - moment.elapsed_s))
        if watch.incident:
            watch.incident.seen_s = now
            return
        if len(watch.passers) < _PASSED_BY:
            fast = [other for other in moment.vehicles if other.is_faster(2 * CRAWLING)]
            watch.passers |= {other.track_id for other in neighbours(halt.box, fast) if _passes(other, halt)}
        if self._is_queueing(moment, halt, watch, places):
            watch.alone_s = max(0.0, watch.alone_s - 2 * moment.elapsed_s)
            return
        watch.alone_s += moment.elapsed_s
        if watch.alone_s < self._after_s or self._is_waiting(now, halt) or self._inherit(halt, watch):
            return
        carriageway = moment.road.name_under(halt.box)
        watch.incident = Incident(
            "stopped", carriageway, vehicle.track_id, vehicle.label, halt.box, halt.since_s, now
        )
        yield watch.incident.start()

    def _inherit(self, halt: Halt, watch: _Watch) -> bool:
        """Whether it is a vehicle that is already reported, under a second box or a little further on."""
        for other, reported in self._watches.items():
            if reported.incident and (
                reported.incident.track_id == halt.vehicle.track_id or _are_one_vehicle(halt.box, other.box)
            ):
                if other.seen_s < halt.seen_s:
                    watch.incident, reported.incident = reported.incident, None
                return True
        return False

    def _is_waiting(self, now: float, halt: Halt) -> bool:
        waits_s = [
            wait_s
            for when_s, box, wait_s in self._waits
            # A much smaller box that touches this one is far behind it.
            if now - when_s < _WAITS_WITHIN_S and gap(box, halt.box) == 0 and are_alike(box, halt.box, 1.6)
        ]
        if len(waits_s) < _USUAL_WAITS:
            return False
        return now - halt.since_s < min(_PATIENCE * max(waits_s), _LONGEST_WAIT_S)

    def _is_queueing(self, moment: Moment, halt: Halt, watch: _Watch, places: dict[Mover, Halt]) -> bool:
        now = moment.time_s
        reported = {other.vehicle for other, watched in self._watches.items() if watched.incident}

        def in_traffic(other: Mover) -> bool:
            place = places.get(other)
            return place is None or place.arrived or other.travelled > 1 or moment.road.carries(other.box)

        def may_hold_up(other: Mover) -> bool:
            return (
                other.is_slower(CRAWLING)
                and not _are_one_vehicle(halt.box, other.box)
                and not _are_opposed(moment, halt.vehicle, other)
                and (in_traffic(other) or now - places[other].since_s <= _PARKED_AFTER_S)
            )

        def queues(other: Mover) -> bool:
            return other not in reported and may_hold_up(other) and in_traffic(other)

        # Two may be waiting at a light, but not while others drive past them, and not for ever.
        pair_waits = len(watch.passers) < _PASSED_BY and now - halt.since_s < _LONGEST_WAIT_S
        enough = 1 if pair_waits else _QUEUE - 1
        if len(list(islice(queue_at(halt.box, moment.vehicles, queues), enough))) == enough:
            return True
        # Of two that stand together, the first is the incident. One that was there first may be either.
        near = neighbours(halt.box, moment.vehicles)
        if any(_is_ahead(other.box, halt) and may_hold_up(other) for other in near):
            return True
        # When all the traffic stops at once, it is a queue however wide the gaps.
        halted = sum(
            other.arrived
            and other.vehicle not in reported
            and not _are_opposed(moment, halt.vehicle, other.vehicle)
            for other in places.values()
        )
        return halted >= _QUEUE and halted > sum(other.is_faster(CRAWLING) for other in moment.vehicles)


def _passes(other: Mover, halt: Halt) -> bool:
    return other.heading is not None and (not halt.heading or agreement(other.heading, halt.heading) > 0.5)


def _are_opposed(moment: Moment, first: Mover, second: Mover) -> bool:
    def way(vehicle: Mover) -> tuple[float, float] | None:
        if known := vehicle.heading or moment.road.drawn_direction(vehicle.box):
            return known
        flow = moment.road.learnt.flow_under(vehicle.box)
        return flow.heading if flow else None

    first_way, second_way = way(first), way(second)
    return bool(first_way and second_way and agreement(first_way, second_way) < -0.7)


def _is_ahead(box: Box, halt: Halt) -> bool:
    if not halt.heading:
        return False
    (x, y), (own_x, own_y) = foot_of(box), foot_of(halt.box)
    ahead = (x - own_x) * halt.heading[0] + (y - own_y) * halt.heading[1]
    return ahead > 0.9 * math.hypot(x - own_x, y - own_y)


def _are_one_vehicle(first: Box, second: Box) -> bool:
    return max(covered_share(first, second), covered_share(second, first)) > 0.7
