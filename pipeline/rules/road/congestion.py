"""Many vehicles close together that crawl or stand, for a while."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from pipeline.rules.boxes import Box
from pipeline.rules.road.incident import Incident
from pipeline.rules.road.movers import Mover
from pipeline.rules.road.queues import CRAWLING, queue_at
from pipeline.rules.road.roadway import Moment
from sinks.event import Event

_EVERY_S = 0.9
_SMALLEST = 0.02
"""Of the picture's longer side. Further off, free traffic looks slow and close."""
_MOVED = 0.5
_LEAST_MOVED = 2
"""Without these, it is a car park."""
_PARKED_AFTER_S = 300.0
_CLEAR_FOR_S = 15.0


@dataclass(slots=True)
class _Jam:
    since_s: float
    held_s: float = 0.0
    clear_s: float = 0.0
    most_vehicles: int = 0
    incident: Incident | None = None


class Congestion:
    """One incident for each drawn carriageway, or for the whole picture."""

    def __init__(self, after_s: float, vehicles: int) -> None:
        self._after_s = after_s
        self._vehicles = vehicles
        self._jams: dict[str | None, _Jam] = {}
        self._unjudged_s = 0.0

    def update(self, moment: Moment) -> Iterator[Event]:
        if moment.scene.conditions.health == "frozen":
            self._jams = {name: jam for name, jam in self._jams.items() if jam.incident}
            return
        self._unjudged_s += moment.elapsed_s
        if self._unjudged_s < _EVERY_S:
            return
        elapsed_s, self._unjudged_s = self._unjudged_s, 0.0
        queues = self._longest_queues(moment)
        for name in dict.fromkeys([*self._jams, *queues]):
            jam, queue = self._jams.get(name), queues.get(name, [])
            # Half as many keep it going, so that a queue which breathes is one incident.
            if len(queue) >= (max(2, self._vehicles // 2 + 1) if jam and jam.incident else self._vehicles):
                jam = self._jams.setdefault(name, _Jam(moment.time_s - elapsed_s))
                yield from self._prolong(jam, name, queue, moment.time_s, elapsed_s)
            elif jam and moment.scene.conditions.can_see:
                jam.held_s, jam.clear_s = jam.held_s - elapsed_s, jam.clear_s + elapsed_s
                if jam.clear_s > _CLEAR_FOR_S if jam.incident else jam.held_s <= 0:
                    del self._jams[name]
                    if jam.incident:
                        yield jam.incident.end(vehicles=jam.most_vehicles)

    def interrupt(self) -> Iterator[Event]:
        jams, self._jams = self._jams, {}
        for jam in jams.values():
            if jam.incident:
                yield jam.incident.end(interrupted=True, vehicles=jam.most_vehicles)

    def _prolong(
        self, jam: _Jam, name: str | None, queue: list[Box], now: float, elapsed_s: float
    ) -> Iterator[Event]:
        jam.held_s, jam.clear_s = jam.held_s + elapsed_s, 0.0
        jam.most_vehicles = max(jam.most_vehicles, len(queue))
        if jam.incident:
            jam.incident.seen_s = now
        elif jam.held_s >= self._after_s:
            lefts, tops, rights, bottoms = zip(*queue, strict=True)
            around = min(lefts), min(tops), max(rights), max(bottoms)
            jam.incident = Incident("congestion", name, None, None, around, jam.since_s, now)
            yield jam.incident.start(vehicles=len(queue))

    def _longest_queues(self, moment: Moment) -> dict[str | None, list[Box]]:
        now, road, smallest = moment.time_s, moment.road, _SMALLEST * max(moment.scene.size)
        slow: dict[str | None, list[Mover]] = defaultdict(list)
        in_traffic: set[Mover] = set()
        for vehicle in moment.vehicles:
            if vehicle.size >= smallest and vehicle.is_slower(CRAWLING):
                moved_lately = now - vehicle.stepped.time_s < _PARKED_AFTER_S
                if (vehicle.travelled >= _MOVED and moved_lately) or road.carries(vehicle.box):
                    in_traffic.add(vehicle)
                elif not moved_lately:
                    continue
                slow[road.name_under(vehicle.box)].append(vehicle)
        longest: dict[str | None, list[Box]] = {}
        for name, rest in slow.items():
            while len(rest) > len(longest.get(name, ())):
                queue = {rest[0], *queue_at(rest[0].box, rest)}
                if len(queue & in_traffic) >= _LEAST_MOVED and len(queue) > len(longest.get(name, ())):
                    longest[name] = [vehicle.box for vehicle in queue]
                rest = [vehicle for vehicle in rest if vehicle not in queue]
        return longest
