"""Telling people on foot from those in or on a machine."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from pipeline.rules.boxes import Box, covered_share, foot_of
from pipeline.rules.protocol import Scene
from pipeline.rules.site.activity import Machine

_UPRIGHT = 1.7
"""Height over width. Less is all that a cab's window shows."""
_GROUND_SHARE, _UPRIGHT_GROUND_SHARE = 0.2, 0.4
"""Of a machine's height. No seat is as low as the first, and nobody stands in a cab."""
_OUTSIDE_S = 0.5
_BOARDED_S = 2.0
_HIDDEN_MACHINE_S = 30.0
_HEIGHT_MEMORY_S = 5.0


@dataclass(slots=True)
class Person:
    track_id: int
    label: str
    box: Box
    seen_s: float
    height_px: float = 0.0
    """The recent greatest, since people stoop and are partly hidden."""
    outside_s: float = 0.0
    """How long they have been seen clear of every cab."""
    seated_s: float = 0.0

    @property
    def on_foot(self) -> bool:
        return self.outside_s >= _OUTSIDE_S


class People:
    def __init__(self, classes: Collection[str]) -> None:
        self.classes = frozenset(classes)
        self._people: dict[int, Person] = {}

    def on_foot(self, scene: Scene, machines: Iterable[Machine]) -> list[Person]:
        now, found = scene.time_s, []
        boxes = [machine.box for machine in machines if now - machine.seen_s < _HIDDEN_MACHINE_S]
        for track_id, label, box in scene.objects:
            if label in self.classes:
                person = self._people.setdefault(track_id, Person(track_id, label, box, now))
                _observe(person, box, min(now - person.seen_s, 1.0), boxes)
                person.seen_s = now
                found.append(person)
        return [person for person in found if person.on_foot]

    def forget(self, track_id: int) -> None:
        self._people.pop(track_id, None)


def _observe(person: Person, box: Box, elapsed_s: float, machines: Iterable[Box]) -> None:
    person.box = box
    person.height_px = max(box[3] - box[1], person.height_px * math.exp(-elapsed_s / _HEIGHT_MEMORY_S))
    if not any(_may_be_aboard(box, machine) for machine in machines):
        person.outside_s, person.seated_s = person.outside_s + elapsed_s, 0.0
    elif _is_upright(box) and person.on_foot:  # Walked in under the arm, or behind the machine.
        person.seated_s = 0.0
    else:
        person.seated_s += elapsed_s
        if person.seated_s > _BOARDED_S or not person.on_foot:
            person.outside_s = 0.0


def _is_upright(box: Box) -> bool:
    return box[3] - box[1] > _UPRIGHT * (box[2] - box[0])


def _may_be_aboard(person: Box, machine: Box) -> bool:
    left, top, right, bottom = machine
    x, y = foot_of(person)
    if covered_share(machine, person) > 0.4 and covered_share(person, machine) > 0.7:
        return True  # The machine itself, taken for a person.
    ground_share = _UPRIGHT_GROUND_SHARE if _is_upright(person) else _GROUND_SHARE
    return left < x < right and top < y < bottom - ground_share * (bottom - top)
