"""Events for changes of visibility and health, and the marks that other events get from them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from pipeline.measure.conditions import Band, Conditions, Health
from pipeline.rules.protocol import Scene
from sinks.event import Event


@dataclass
class ConditionsRule:
    band: Band | None = None
    health: Health = "online"
    view: int = 0

    def update(self, scene: Scene) -> Iterator[Event]:
        now = scene.conditions
        if now.health != self.health or (now.view != self.view and now.health == "online"):
            yield Event("camera", data={"state": now.health, "view": now.view})
        if now.band != self.band:
            yield Event("visibility", data={"band": now.band, "score": now.score})
        self.band, self.health, self.view = now.band, now.health, now.view


def marked(event: Event, conditions: Conditions) -> Event:
    """A crossing says how well it was seen, and whatever rests on a drawing says if the camera has moved."""
    marks: dict[str, Any] = {"visibility": conditions.band} if event.type == "crossing" else {}
    if conditions.moved and (event.rule is not None or "speed_kmh" in event.data):
        marks["camera_moved"] = True
    return replace(event, data={**marks, **event.data}) if marks else event
