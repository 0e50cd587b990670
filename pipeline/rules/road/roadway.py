"""The road as the incident rules know it: what the user drew, and what was learnt for the rest."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from pipeline.config.road import Carriageway
from pipeline.rules.boxes import Box, foot_of
from pipeline.rules.protocol import Scene
from pipeline.rules.road.flow_map import FlowMap
from pipeline.rules.road.movers import Mover
from sinks.event import Event


class Roadway:
    def __init__(self, carriageways: Mapping[str, Carriageway], size: tuple[int, int]) -> None:
        self.learnt = FlowMap(size)
        self.drawn = carriageways
        self._height = size[1]
        self._outlines = {name: np.array(way.pixels(size), np.float32) for name, way in carriageways.items()}

    def name_under(self, box: Box) -> str | None:
        """The drawn carriageway that the box stands on. Where they overlap, the one listed first."""
        if not self.drawn:
            return None
        x, y = foot_of(box)
        foot = x, min(y, self._height - 1)
        for name, outline in self._outlines.items():
            if cv2.pointPolygonTest(outline, foot, False) >= 0:
                return name
        return None

    def watches(self, box: Box) -> bool:
        """Once any carriageway is drawn, the rest of the picture is not road."""
        return not self.drawn or self.name_under(box) is not None

    def carries(self, box: Box, lane_gap: float = 0.0) -> bool:
        if self.drawn:
            return self.name_under(box) is not None
        x, y = foot_of(box)
        return self.learnt.is_road(x, y - 0.05 * (box[3] - box[1]), lane_gap)

    def drawn_direction(self, box: Box) -> tuple[float, float] | None:
        """Of unit length, or zero where any direction is allowed."""
        name = self.name_under(box)
        if name is None or (direction := self.drawn[name].direction) is None:
            return None
        length = math.hypot(*direction) or 1.0
        return direction[0] / length, direction[1] / length


@dataclass(frozen=True)
class Moment:
    """What an incident rule sees, a few times a second."""

    scene: Scene
    elapsed_s: float
    """Of footage, since the moment before."""
    vehicles: list[Mover]
    """Those on the road, and large enough to judge."""
    everything: list[Mover]
    road: Roadway

    @property
    def time_s(self) -> float:
        return self.scene.time_s


class Watcher(Protocol):
    """Finds one type of incident in one view."""

    def update(self, moment: Moment) -> Iterable[Event]: ...

    def interrupt(self) -> Iterable[Event]:
        """End what is open, because the view is lost."""
