"""Vehicles that are over the limit by more than the measurement's own error."""

from collections.abc import Iterator

from pipeline.rules.road.cases import Cases
from pipeline.rules.road.roadway import Moment
from pipeline.rules.road.speeds import Speedometer
from sinks.event import Event

_LEAST_SPAN_S = 0.5
_OVER_FOR_S = 0.35
_OVER_AFTER_S = 3.0
_MOST_ERROR = 0.1
_FASTEST_KMH = 350
"""Above this, a track has leapt from one vehicle to another."""


class Speeding:
    def __init__(self, speedometer: Speedometer, limit_kmh: float | None) -> None:
        self._speedometer = speedometer
        self._limit_kmh = limit_kmh
        self._over_since_s: dict[int, float] = {}
        self._cases = Cases("speeding", _OVER_AFTER_S)

    def update(self, moment: Moment) -> Iterator[Event]:
        now, road = moment.time_s, moment.road
        earlier, self._over_since_s = self._over_since_s, {}
        for vehicle in moment.vehicles:
            name = road.name_under(vehicle.box)
            limit_kmh = (name and road.drawn[name].speed_limit_kmh) or self._limit_kmh
            speed = self._speedometer.speed(vehicle.track_id) if limit_kmh else None
            if not (limit_kmh and speed and speed.span_s >= _LEAST_SPAN_S and speed.kmh < _FASTEST_KMH):
                continue
            # The error counts for the driver at the start and against at the end, so that neither flickers.
            is_open = vehicle.track_id in self._cases.open
            precise = speed.error_kmh < _MOST_ERROR * speed.kmh
            if speed.kmh + speed.error_kmh * (1 if is_open else -1) <= limit_kmh or not (precise or is_open):
                continue
            since_s = self._over_since_s[vehicle.track_id] = earlier.get(vehicle.track_id, now)
            if is_open or now - since_s >= _OVER_FOR_S:
                kmh = round(speed.kmh, 1)
                yield from self._cases.offend(moment, vehicle, since_s, speed_kmh=kmh, limit_kmh=limit_kmh)
                findings = self._cases.open[vehicle.track_id].findings
                top_kmh = max(findings.get("speed_kmh", 0), kmh if precise else 0)
                findings.update(speed_kmh=top_kmh, limit_kmh=limit_kmh)
        yield from self._cases.expire(now)

    def interrupt(self) -> Iterator[Event]:
        self._over_since_s = {}
        return self._cases.interrupt()
