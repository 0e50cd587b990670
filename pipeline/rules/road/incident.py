"""One incident, and its two events."""

from dataclasses import dataclass
from typing import Any

from pipeline.rules.boxes import Box
from sinks.event import Event


@dataclass(slots=True)
class Incident:
    type: str
    carriageway: str | None
    track_id: int | None
    """The one that it started with, which pairs its events whatever the track is called later."""
    label: str | None
    box: Box
    since_s: float
    seen_s: float

    def start(self, **data: Any) -> Event:
        return self._event({"state": "start", "since_s": round(self.since_s, 3), **data})

    def end(self, interrupted: bool = False, **data: Any) -> Event:
        timing = {"since_s": round(self.since_s, 3), "duration_s": round(self.seen_s - self.since_s, 3)}
        return self._event(
            {"state": "end", **timing, **data} | ({"interrupted": True} if interrupted else {})
        )

    def _event(self, data: dict[str, Any]) -> Event:
        return Event(self.type, self.carriageway, self.track_id, self.label, self.box, data)
