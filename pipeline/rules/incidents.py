"""Remembering what has started and not yet ended, so that a restart after a crash can end it."""

from collections.abc import Iterator
from typing import Any

from sinks.event import Event

OpenIncidents = dict[str, dict[str, Any]]


def with_event(incidents: OpenIncidents, event: Event) -> OpenIncidents:
    """The incidents that are open after `event`."""
    kind, _, state = (
        event.type.partition("_")
        if event.type.startswith("zone_")
        else (event.type, "", event.data.get("state"))
    )
    key = f"{kind}/{event.rule}/{event.track_id}/{event.data.get('other_track_id')}"
    if state in ("enter", "start"):
        start = {
            name: getattr(event, name) for name in ("type", "rule", "track_id", "label", "box", "media_s")
        }
        return incidents | {key: start | {"other_track_id": event.data.get("other_track_id")}}
    if state in ("exit", "end"):
        return {other: start for other, start in incidents.items() if other != key}
    return incidents


def endings(incidents: OpenIncidents, last_seen_s: float) -> Iterator[Event]:
    starts = list(incidents.values())
    for index, start in enumerate(starts):
        data = {"duration_s": round(max(0.0, last_seen_s - start["media_s"]), 3), "interrupted": True}
        if start["type"] == "zone_enter":
            others = sum(
                later["type"] == "zone_enter" and later["rule"] == start["rule"]
                for later in starts[index + 1 :]
            )
            kind, data = "zone_exit", data | {"occupancy": others}
        else:
            kind, data = start["type"], data | {"state": "end"}
        if start.get("other_track_id") is not None:
            data["other_track_id"] = start["other_track_id"]
        yield Event(kind, start["rule"], start["track_id"], start["label"], start["box"], data)
