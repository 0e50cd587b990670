"""One machine's time on one day, as stretches and as totals."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from pipeline.rules.site.clock import Instant, SiteClock
from sinks.event import Event

OBSERVED = ("working", "travelling", "idle")
UNOBSERVED = "unobserved"
"""It was there when the camera last saw."""
AWAY = "away"
"""Out of view. The time counts as unobserved if it is seen again that day; otherwise it had left."""


@dataclass(slots=True)
class Visit:
    arrival: Instant
    departure: Instant
    """When it was last seen in the zone."""
    unobserved_s: float = 0.0
    continued: bool = False
    """Whether an earlier part was reported when the footage broke off."""


@dataclass(slots=True)
class Timesheet:
    track_id: int
    label: str
    box: list[float]
    day: str | None
    since: Instant
    state: str = AWAY
    arrival: Instant | None = None
    departure: Instant | None = None
    seconds: dict[str, float] = field(default_factory=dict)
    visits: int = 0
    visiting: dict[str, Visit] = field(default_factory=dict)
    """By zone. The whole picture has no name."""
    reported: bool = True

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        """As a restart finds it: nothing is known of the time since its last stretch."""
        visiting = {zone: Visit(**_with_instants(visit)) for zone, visit in data["visiting"].items()}
        state = AWAY if data["state"] == AWAY else UNOBSERVED
        changed: dict[str, Any] = {"visiting": visiting, "state": state, "seconds": dict(data["seconds"])}
        return cls(**_with_instants(data) | changed)

    def to_data(self) -> dict[str, Any]:
        return asdict(self)

    def turn(self, state: str, moment: Instant) -> Iterator[Event]:
        """End the stretch that is running, and begin one of `state`."""
        if moment.media_s < self.since.media_s:  # A change is dated back, but not into what is booked.
            moment = self.since
        booked = UNOBSERVED if self.state == AWAY else self.state
        duration_s = moment.media_s - self.since.media_s if booked in OBSERVED else moment.since(self.since)
        if self.state == AWAY and state not in OBSERVED:
            return
        if duration_s > 1e-3 and (self.state != AWAY or self.seconds):
            self.seconds[booked] = self.seconds.get(booked, 0.0) + duration_s
            timing = {"start_s": round(self.since.media_s, 3), "end_s": round(moment.media_s, 3)}
            timing |= {"duration_s": round(duration_s, 3)}
            clock = {"start": self.since.utc, "end": moment.utc, "day": self.day}
            yield self.event("machine_time", {"state": booked, **timing, **clock})
        if state in OBSERVED and self.arrival is None:
            self.arrival = moment
        if state in OBSERVED or self.state in OBSERVED:
            self.departure = moment
        self.state, self.since, self.reported = state, moment, False

    def report(self, clock: SiteClock, status: str) -> Iterator[Event]:
        """The totals of the stretches so far."""
        if not self.seconds:
            return
        self.reported = True
        totals = {f"{state}_s": round(self.seconds.get(state, 0.0), 3) for state in (*OBSERVED, UNOBSERVED)}
        observed_s = sum(self.seconds.get(state, 0.0) for state in OBSERVED)
        utilisation = round(1 - self.seconds.get("idle", 0.0) / observed_s, 4) if observed_s else None
        rest = {
            "utilisation": utilisation,
            "visits": self.visits,
            "status": "left" if self.state == AWAY else status,
        }
        yield self.event(
            "daily", {"day": self.day, **stay(clock, self.arrival, self.departure), **totals, **rest}
        )

    def begin_day(self, day: str | None) -> None:
        self.day, self.seconds, self.visits = day, {}, 0
        self.arrival = self.departure = self.since if self.state in OBSERVED else None

    def event(self, kind: str, data: dict[str, Any], zone: str | None = None) -> Event:
        return Event(kind, zone, self.track_id, self.label, self.box, data)


def stay(clock: SiteClock, arrival: Instant | None, departure: Instant | None) -> dict[str, Any]:
    return {
        "arrival": clock.text(arrival),
        "departure": clock.text(departure),
        "arrival_s": round(arrival.media_s, 3) if arrival else None,
        "departure_s": round(departure.media_s, 3) if departure else None,
    }


def _with_instants(data: dict[str, Any]) -> dict[str, Any]:
    return data | {key: Instant(**data[key]) for key in ("since", "arrival", "departure") if data.get(key)}
