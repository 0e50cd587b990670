"""One source's machines: tracked apart from everything else, and measured on the detector's pictures."""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
import supervision as sv

from pipeline.measure.machines.gauge import cells_of, gauged
from pipeline.measure.machines.passers import Passers
from pipeline.measure.machines.relief import Relief, relief_of
from pipeline.measure.machines.stirring import Stirring
from pipeline.measure.observer import Look
from pipeline.rules.protocol import Scene
from trackers.machines.fleet import Fleet
from trackers.machines.kinds import kind_of
from trackers.machines.machine import Machine
from trackers.machines.naming import without_people
from trackers.tracker import Tracker, in_picture

_EVERY_S = 0.3
_LONGEST_STEP_S = 0.9
"""A movement began since the picture before, or about this long ago if nothing changed for longer."""
_FILE_LOOK_AHEAD_S = 1.8
_NEW_S, _NEW_HITS = 1.2, 3
_PASSED = 0.015
_BESIDE = 0.2
"""Shares of a machine's box."""
_MEASURES = ("motion", "travel")


class MachineWatch:
    def __init__(
        self,
        class_names: Sequence[str],
        machines: Collection[str],
        wanted: Collection[int],
        size: tuple[int, int],
        confidence: float,
        live: bool,
    ) -> None:
        self._class_ids = [index for index, name in enumerate(class_names) if name in machines]
        self._fleet = Fleet(class_names, size, confidence, wanted)
        self._size = size
        self._confidence = confidence
        self._ahead_s = 0.0 if live else _FILE_LOOK_AHEAD_S
        self._stirring = Stirring()
        self._passers: dict[Machine, Passers] = {}
        self._measured_s = -math.inf
        self._offset = np.zeros(2)
        self._others: list[np.ndarray] = []
        """Where people and the like were at the last measurement."""

    def are_alone(self, tracker: Tracker) -> bool:
        """Whether only known machines are about, which need fewer detections than people do."""
        return not (self._fleet.newcomer or tracker.is_following)

    def remember(self, roster: Iterable[dict[str, Any]]) -> None:
        for machine in roster:
            self._fleet.remember(machine["track_id"], machine["label"], machine["box"])

    def update(self, look: Look, image: np.ndarray, found: sv.Detections, tracker: Tracker) -> sv.Detections:
        """Take the machines out of what was `found`, and return the rest. `tracker` gives the ids."""
        is_machine = np.isin(np.asarray(found.class_id), self._class_ids)
        rest = found.select(~is_machine)
        self._fleet.update(look.time_s, without_people(found.select(is_machine), rest), look.offset)
        if not self._fleet.in_view:
            self._forget_pictures()
        elif look.time_s - self._measured_s >= _EVERY_S:
            self._measure(look, relief_of(image), rest.xyxy[np.asarray(rest.confidence) > self._confidence])
        tracker.next_id = self._fleet.prove(tracker.next_id)
        self._fleet.expire(look.time_s)
        return rest

    def end_scene(self, time_s: float, tracker: Tracker, cut: bool = False) -> None:
        tracker.next_id = self._fleet.lose_all(time_s, tracker.next_id, cut)
        self._forget_pictures()

    def end_tracks(self, scene: Scene) -> None:
        """With the last scene before the footage ends or breaks off. The ids are kept, should it resume."""
        self._end(scene, self._fleet.close_all())

    def add_to(self, scene: Scene) -> None:
        """Add the machines to a scene's tracks, with two columns that are NaN for everything else.

        `motion` is the share of the recent time in which a machine moved, and `travel` its speed in its own
        sizes a second. They are also NaN while it is covered.
        """
        tracks, time_s, offset = scene.tracks, scene.time_s, scene.offset
        shown, over = self._fleet.release(time_s, scene.conditions.can_see)
        points = np.array([point for _, point in shown]).reshape(-1, 6)
        measures = np.full((len(tracks) + len(shown), len(_MEASURES)), np.nan, np.float32)
        for row, (machine, _) in enumerate(shown, len(tracks)):
            measures[row] = machine.movement.around(time_s + self._ahead_s)

        def joined(column: Any, values: Any) -> np.ndarray:
            return np.concatenate([column, np.asarray(values, np.asarray(column).dtype)])

        labels = joined(tracks.data["class_name"], [self._fleet.label(machine) for machine, _ in shown])
        scene.tracks = sv.Detections(
            xyxy=joined(tracks.xyxy, self._in_picture(points[:, 1:5], offset)),
            confidence=joined(tracks.confidence, points[:, 5].round(3)),
            class_id=joined(tracks.class_id, [machine.track.label_id for machine, _ in shown]),
            tracker_id=joined(tracks.tracker_id, [machine.track.track_id for machine, _ in shown]),
            data={"class_name": labels, **dict(zip(_MEASURES, measures.T, strict=True))},
        )
        self._end(scene, over)

    def _end(self, scene: Scene, machines: Iterable[Machine]) -> None:
        ended = [
            self._fleet.summary(each, self._in_picture(each.box, scene.offset).tolist()) for each in machines
        ]
        scene.ended = [*scene.ended, *ended]

    def _measure(self, look: Look, relief: Relief, others: np.ndarray) -> None:
        scale = np.array(relief.grey.shape[::-1]) / self._size

        def placed(box: np.ndarray) -> np.ndarray:
            return (box + np.tile(look.offset, 2)) * np.tile(scale, 2)

        boxes: dict[Machine, np.ndarray] = {machine: placed(machine.box) for machine in self._fleet.in_view}
        passing, self._others = [placed(box) for box in (*others, *self._others)], list(others)
        objects = np.array([*boxes.values(), *passing])
        stir = self._stirring.take(look.time_s, relief, objects, (look.offset - self._offset) * scale)
        self._measured_s, self._offset = look.time_s, look.offset
        if stir is None:
            self._passers = {}
            return
        shape = stir.changed.shape
        self._passers = {machine: self._passers.get(machine) or Passers(shape) for machine in boxes}
        for machine, box in boxes.items():
            neighbours = [
                boxes[other]
                for other in boxes
                if other is not machine and other.track.confirmed and not other.misses
            ]
            kind = kind_of(self._fleet.label(machine))
            new = (
                machine.track.hits <= _NEW_HITS
                or look.time_s - machine.entered_s < _NEW_S
                or machine.has_slipped
            )
            measures = gauged(
                stir, self._passers[machine], box, [*neighbours, *passing], kind, new, machine.drift
            )
            machine.movement.add(look.time_s - min(stir.step_s, _LONGEST_STEP_S), *measures)
            cells = cells_of([box], shape)
            machine.passed = bool(stir.moved[cells_of([box], shape, _BESIDE)].sum() > _PASSED * cells.sum())
            if machine.misses:
                machine.disturbance += float(stir.changed[cells].mean()) if cells.any() else 1.0

    def _forget_pictures(self) -> None:
        self._stirring, self._measured_s, self._others = Stirring(), -math.inf, []

    def _in_picture(self, boxes: np.ndarray, offset: tuple[float, float]) -> np.ndarray:
        return in_picture(boxes, offset, np.array(self._size * 2))
