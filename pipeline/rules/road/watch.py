"""The rule that runs the incident watchers, a few times a second and apart for each of a camera's views."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from pipeline.config.road import INCIDENT_TYPES, Carriageway, IncidentSettings
from pipeline.rules.protocol import LONGEST_FRAME_S, Scene
from pipeline.rules.road.congestion import Congestion
from pipeline.rules.road.movers import Movers
from pipeline.rules.road.pedestrians import Pedestrians
from pipeline.rules.road.roadway import Moment, Roadway, Watcher
from pipeline.rules.road.speeding import Speeding
from pipeline.rules.road.speeds import Speedometer
from pipeline.rules.road.stopped import Stopped
from pipeline.rules.road.wrong_way import WrongWay
from sinks.event import Event

_EVERY_S = 0.19
_MOST_VIEWS = 8
_SMALLEST = 0.012
"""Of the picture's longer side."""


@dataclass(frozen=True)
class _View:
    road: Roadway
    watchers: list[Watcher]


class IncidentRule:
    def __init__(
        self,
        settings: IncidentSettings,
        carriageways: Mapping[str, Carriageway],
        speedometer: Speedometer | None,
    ) -> None:
        self._settings = settings
        self._carriageways = carriageways
        self._speedometer = speedometer
        self._vehicles = frozenset(settings.vehicles or ())
        self._movers = Movers()
        self._views: dict[int, _View] = {}
        """The latest last."""
        self._view: _View | None = None
        self._looked_s = -math.inf
        self._cut = False

    def update(self, scene: Scene) -> Iterator[Event]:
        if self._view is None or self._view is not self._views.get(scene.conditions.view):
            yield from self._interrupt()
            self._view = self._turn_to(scene)
        view, self._cut = self._view, self._cut or scene.cut
        if scene.time_s - self._looked_s >= _EVERY_S:
            yield from self._look(replace(scene, cut=True) if self._cut else scene, view)
        for track in scene.ended:
            if mover := self._movers.forget(track.track_id):
                view.road.learnt.count(scene.time_s, mover)
        if scene.last:
            yield from self._interrupt()

    def _look(self, scene: Scene, view: _View) -> Iterator[Event]:
        elapsed_s = scene.time_s - self._looked_s
        self._looked_s, self._cut = scene.time_s, False
        everything, smallest = self._movers.observe(scene), _SMALLEST * max(scene.size)
        vehicles = [
            mover
            for mover in everything
            if mover.label in self._vehicles and mover.size >= smallest and view.road.watches(mover.box)
        ]
        view.road.learnt.learn(scene.time_s, vehicles)
        moment = Moment(
            scene, elapsed_s if elapsed_s <= LONGEST_FRAME_S else _EVERY_S, vehicles, everything, view.road
        )
        for watcher in view.watchers:
            yield from watcher.update(moment)

    def _interrupt(self) -> Iterator[Event]:
        if self._view:
            self._view.road.learnt.abandon()
            for watcher in self._view.watchers:
                yield from watcher.interrupt()
        self._movers = Movers()

    def _turn_to(self, scene: Scene) -> _View:
        number = scene.conditions.view
        view = self._views.pop(number, None) or _View(
            Roadway(self._carriageways, scene.size), self._watchers()
        )
        if len(self._views) >= _MOST_VIEWS:  # A pan passes through many views, and then returns to the first.
            del self._views[next(known for known in self._views if known)]
        self._views[number] = view
        return view

    def _watchers(self) -> list[Watcher]:
        settings = self._settings
        possible: dict[str, Watcher] = {
            "stopped": Stopped(settings.stopped_s),
            "wrong_way": WrongWay(),
            "congestion": Congestion(settings.congestion_s, settings.congestion_vehicles),
            "pedestrian": Pedestrians(frozenset(settings.people or ())),
        }
        if self._speedometer:
            possible["speeding"] = Speeding(self._speedometer, settings.speed_limit_kmh)
        return [watcher for kind, watcher in possible.items() if kind in (settings.types or INCIDENT_TYPES)]
