"""Whether each machine is working, travelling or idle."""

import math
from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from pipeline.rules.boxes import Box, foot_of, size_of
from pipeline.rules.protocol import Scene
from sinks.event import Event
from trackers.machines.kinds import Kind, kind_of
from trackers.machines.movement import TRAVELLING, WINDOW_S

_BUSY = 0.55
_QUIET = 0.2
"""Shares of the time in which the machine moved. Between them, the state stands."""
_WAIT_S = 1.0
_TIPPING_WAIT_S = 6.0
"""A truck that stands does little but tip, which is slow. Anything briefer is its load, or a manoeuvre."""
_UNMEASURED_S = 10.0
"""How long a state stands while something else covers the machine."""
_SHUTTLE_S = 40.0
_SHUTTLE_PATH = 0.8
"""Sizes. A loader that has gone this far, and ended under half as far away, is going to and fro."""


@dataclass(slots=True)
class Machine:
    track_id: int
    label: str
    box: Box
    seen_s: float
    measured_s: float = -math.inf
    state: str | None = None
    since_s: float = 0.0
    next_state: str | None = None
    next_since_s: float = 0.0
    trail: deque[tuple[float, float, float]] = field(default_factory=deque)
    """Where it has travelled lately: the time, and its foot in the steadied picture."""
    observed: bool = False
    """Whether its state is known just now."""

    @property
    def active(self) -> bool:
        return self.observed and self.state != "idle"

    def settled_s(self, now_s: float) -> float:
        """Until when its state is certain."""
        return self.next_since_s if self.next_state else now_s


class Activity:
    def __init__(self, classes: Collection[str], idle_after_s: float) -> None:
        self.machines: dict[int, Machine] = {}
        self._classes = frozenset(classes)
        self._idle_wait_s = max(0.5, idle_after_s - WINDOW_S)  # A quiet window is itself that long a pause.

    def update(self, scene: Scene) -> Iterator[Event]:
        now, data = scene.time_s, scene.tracks.data
        for row, (track_id, label, box) in enumerate(scene.objects):
            if label not in self._classes:
                continue
            machine = self.machines.setdefault(track_id, Machine(track_id, label, box, now))
            machine.label, machine.box, machine.seen_s = label, box, now
            if scene.conditions.can_see and not math.isnan(motion := float(data["motion"][row])):
                state = self._apparent(machine, scene, motion, float(data["travel"][row]))
                yield from self._offer(machine, state, now)
        for machine in self.machines.values():
            in_sight = scene.conditions.can_see and machine.seen_s == now
            machine.observed = bool(in_sight and machine.state and now - machine.measured_s < _UNMEASURED_S)
            if not in_sight:
                machine.next_state = None

    def _apparent(self, machine: Machine, scene: Scene, motion: float, travel: float) -> str | None:
        if motion < _QUIET:
            return "idle"
        if motion <= _BUSY:
            return machine.next_state or machine.state
        if travel > (TRAVELLING / 2 if machine.state == "travelling" else TRAVELLING):
            shuttling = kind_of(machine.label) is Kind.MOBILE and _shuttles(machine, scene)
            return "working" if shuttling else "travelling"
        return "working"

    def _offer(self, machine: Machine, state: str | None, now: float) -> Iterator[Event]:
        machine.measured_s = now
        if state is None or state == machine.state:
            machine.next_state = None
            return
        if state != machine.next_state:
            machine.next_state, machine.next_since_s = state, now
        if now - machine.next_since_s >= self._wait_s(machine, state):
            data = {"state": state, "since_s": round(machine.next_since_s, 3), "previous": machine.state}
            machine.state, machine.since_s, machine.next_state = state, machine.next_since_s, None
            yield Event("activity", None, machine.track_id, machine.label, machine.box, data)

    def _wait_s(self, machine: Machine, state: str) -> float:
        is_truck = kind_of(machine.label) is Kind.TRUCK
        if state == "working" and is_truck:
            return _TIPPING_WAIT_S
        if machine.state is None:
            return 0.0
        return self._idle_wait_s if state == "idle" else _WAIT_S


def _shuttles(machine: Machine, scene: Scene) -> bool:
    """A loader, dozer or roller works by driving to and fro."""
    now, trail, size = scene.time_s, machine.trail, size_of(machine.box)
    x, y = foot_of(machine.box)
    here = now, x - scene.offset[0], y - scene.offset[1]
    if not trail or math.dist(trail[-1][1:], here[1:]) > 0.15 * size:
        trail.append(here)
    while now - trail[0][0] > _SHUTTLE_S and len(trail) > 1:
        trail.popleft()
    path, later = 0.0, here
    for point in reversed(trail):
        path, later = path + math.dist(point[1:], later[1:]), point
        if path > _SHUTTLE_PATH * size and math.dist(point[1:], here[1:]) < path / 2:
            return True
    return False
