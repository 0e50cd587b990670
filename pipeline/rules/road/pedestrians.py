"""People on foot on the carriageway. Riders and passengers are not."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from pipeline.rules.boxes import agreement, covered_share
from pipeline.rules.road.cases import Cases
from pipeline.rules.road.movers import STANDING, Mover
from pipeline.rules.road.queues import neighbours
from pipeline.rules.road.roadway import Moment
from sinks.event import Event

_ON_ROAD_S = 1.5
_OVER_AFTER_S = 5.0
_SMALLEST = 0.02
"""Height, as a share of the picture's longer side."""
_RUNNING = 4.0
"""Sizes a second, which is about 15 km/h."""
_LOOMING = 0.25
"""The share by which a box grows or shrinks in a second. Walking does that only within 6 m."""
_SURE = 0.5
"""The confidence asked of one who never moves, since posts and cones do not either."""
_RIDING_SHARE = 0.4
_IN_LANE = 0.95
"""A cosine. Perspective brings a path across the road close to the traffic's own direction."""
_BIKES = ("bicycle", "motorcycle", "motorbike")


@dataclass(slots=True)
class _Walk:
    seen_s: float = 0.0
    since_s: float = 0.0
    on_road_s: float = 0.0
    sightings: int = 0
    riding: int = 0
    total_confidence: float = 0.0


class Pedestrians:
    def __init__(self, people: Collection[str]) -> None:
        self._people = people
        self._walks: dict[int, _Walk] = {}
        self._cases = Cases("pedestrian", _OVER_AFTER_S)

    def update(self, moment: Moment) -> Iterator[Event]:
        now = moment.time_s
        for person in moment.everything:
            if person.label in self._people and self._is_at_risk(moment, person):
                yield from self._cases.offend(moment, person, self._walks[person.track_id].since_s)
        self._walks = {key: walk for key, walk in self._walks.items() if now - walk.seen_s < _OVER_AFTER_S}
        yield from self._cases.expire(now)

    def interrupt(self) -> Iterator[Event]:
        self._walks = {}
        return self._cases.interrupt()

    def _is_at_risk(self, moment: Moment, person: Mover) -> bool:
        walk, height = self._walks.setdefault(person.track_id, _Walk()), person.box[3] - person.box[1]
        walk.seen_s = moment.time_s
        feet_hidden = person.trail[-1].cut[3]
        if (
            feet_hidden
            or height < _SMALLEST * max(moment.scene.size)
            or not moment.road.carries(person.box, height)
        ):
            walk.on_road_s = max(0.0, walk.on_road_s - moment.elapsed_s)
            return False
        if not walk.on_road_s:
            walk.since_s = moment.time_s
        walk.on_road_s = min(walk.on_road_s + moment.elapsed_s, 2 * _ON_ROAD_S)
        if person.pace is None:  # Too new to tell a walker from a rider.
            return False
        walk.sightings += 1
        waiting = person.is_slower(3 * STANDING) and walk.riding >= _RIDING_SHARE * walk.sightings
        walk.riding += waiting or self._is_riding(moment, person)  # A rider who stops is still one.
        walk.total_confidence += person.confidence
        real = person.travelled > 1 or walk.total_confidence >= _SURE * walk.sightings
        on_foot = real and walk.riding < _RIDING_SHARE * walk.sightings
        return person.track_id in self._cases.open or (on_foot and walk.on_road_s > _ON_ROAD_S)

    def _is_riding(self, moment: Moment, person: Mover) -> bool:
        if person.is_faster(_RUNNING) or _looms(person) or _keeps_up_with_traffic(moment, person):
            return True
        height = person.box[3] - person.box[1]
        for other in moment.everything:
            if other.label in self._people:
                continue
            share = covered_share(person.box, other.box)
            if other.label.lower() in _BIKES and share > 0.15:
                return True
            # Someone standing in front of a vehicle reaches lower in the picture than it does.
            if share > 0.7 and person.box[3] < other.box[3] - 0.1 * height:
                return True
        return False


def _looms(person: Mover) -> bool:
    """Coming towards the camera or going away, speed shows as a change of size more than of place."""
    first, last = person.trail[0], person.trail[-1]
    growths = [
        math.log(max(1, last.box[axis + 2] - last.box[axis]) / max(1, first.box[axis + 2] - first.box[axis]))
        for axis in (0, 1)
    ]
    least = _LOOMING * (last.time_s - first.time_s)
    return person.is_faster(0.3) and (min(growths) > least or max(growths) < -least)


def _keeps_up_with_traffic(moment: Moment, person: Mover) -> bool:
    """A rider is often all that is detected of a bike. Traffic is that around it, or what was learnt."""
    if not (person.heading and person.pace):
        return False
    traffic = [
        (vehicle.heading, (vehicle.pace or 0) * vehicle.size)
        for vehicle in neighbours(person.box, moment.vehicles)
        if vehicle.is_faster(STANDING)
    ]
    if flow := moment.road.learnt.flow_under(person.box):
        traffic.append((flow.heading, flow.pixels_per_s))
    return any(
        agreement(person.heading, heading) > _IN_LANE and person.pace * person.size > 0.4 * pixels_per_s
        for heading, pixels_per_s in traffic
        if heading
    )
