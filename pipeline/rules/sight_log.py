"""How well a source has seen so far. Like the counts, it is a sum of events."""

from dataclasses import dataclass, field, replace
from typing import Any

from pipeline.measure.conditions import blinding
from sinks.event import Event

_MOST_INTERVALS = 100
"""Older ones stay in the events, and in `blind_s`."""


@dataclass(frozen=True)
class SightLog:
    band: str = "unknown"
    score: float = 0.0
    health: str = "online"
    view: int = 0
    until_s: float = 0.0
    """The totals reach this far."""
    seconds: dict[str, float] = field(default_factory=dict)
    crossings: dict[str, int] = field(default_factory=dict)
    blind_s: float = 0.0
    blind: list[dict[str, Any]] = field(default_factory=list)

    def plus(self, event: Event) -> "SightLog":
        data = event.data
        if event.type == "crossing":
            return replace(self, crossings=self.crossings | {self.band: self.crossings.get(self.band, 0) + 1})
        if event.type == "visibility" and "band" in data:
            return replace(self._advanced(event.media_s or 0.0), band=data["band"])
        if event.type == "camera" and "state" in data:
            return replace(self._advanced(event.media_s or 0.0), health=data["state"])
        return self

    def summary(self, duration_s: float) -> dict[str, Any]:
        log = self._advanced(duration_s)
        visibility = {
            "band": log.band,
            "score": log.score,
            "seconds": {band: round(seconds, 3) for band, seconds in log.seconds.items()},
            "crossings": log.crossings,
        }
        health = {"state": log.health, "moved": log.view != 0, "blind_s": round(log.blind_s, 3)}
        return {"visibility": visibility, "health": health | {"blind": log.blind}}

    def _advanced(self, time_s: float) -> "SightLog":
        start_s, end_s = round(self.until_s, 3), round(time_s, 3)
        if end_s <= start_s:
            return self
        band = "unknown" if self.health == "offline" else self.band
        seconds = self.seconds | {band: self.seconds.get(band, 0.0) + end_s - start_s}
        log = replace(self, until_s=end_s, seconds=seconds)
        if (reason := blinding(self.band, self.health)) is None:
            return log
        earlier, interval = self.blind, {"from_s": start_s, "to_s": end_s, "reason": reason}
        if earlier and (earlier[-1]["to_s"], earlier[-1]["reason"]) == (start_s, reason):
            earlier, interval = earlier[:-1], earlier[-1] | {"to_s": end_s}
        blind = [*earlier, interval][-_MOST_INTERVALS:]
        return replace(log, blind_s=self.blind_s + end_s - start_s, blind=blind)
