"""The places where vehicles stand. Kept by place and not by track, so that ids may change freely."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

from pipeline.rules.boxes import Box, covered_share, iou
from pipeline.rules.road.movers import STANDING, Mover
from pipeline.rules.road.roadway import Moment

_PASSING = 0.5
_SAME_PLACE = 0.5
"""IoU."""
_DRIVEN = 1.2
"""Sizes. A track that slips between two parked cars goes less far."""
_SURE = 0.5
_SURE_ON_ROAD = 0.35
_EMPTY_LOOKS = 3
_LOOKS_KEPT = 30
_GONE_AFTER_S = 8.0
_LONGEST_HIDDEN_S = 120.0
_VACATED_AFTER_S = 30.0
_REMEMBERED_S = 3600.0
_MOST_REMEMBERED = 300


@dataclass(slots=True, eq=False)
class Halt:
    box: Box
    vehicle: Mover
    """Its latest track."""
    since_s: float
    seen_s: float
    arrived: bool
    """Whether it came while we watched. Otherwise it may have been parked all along."""
    heading: tuple[float, float] | None
    missing_s: float = 0.0
    """How long the place has been in plain view without it."""
    longest_missing_s: float = 0.0
    drove_off: bool = False

    @property
    def is_over(self) -> bool:
        # The worse the detector holds it, the longer it is waited for.
        patience_s = min(max(_GONE_AFTER_S, 3 * self.longest_missing_s), _LONGEST_HIDDEN_S)
        return self.missing_s > (2.0 if self.drove_off else patience_s)


class Halts:
    def __init__(self) -> None:
        self.current: list[Halt] = []
        self._past: deque[Halt] = deque(maxlen=_MOST_REMEMBERED)
        """Those that faded out or were parked, so that a vehicle found there again has not just arrived."""
        self._looks: deque[tuple[float, list[Box]]] = deque(maxlen=_LOOKS_KEPT)
        """Every box, once a second, to tell whether a place was empty."""

    def update(self, moment: Moment) -> list[Halt]:
        """Returns those that are now over."""
        now = moment.time_s
        slow = [vehicle for vehicle in moment.vehicles if not vehicle.is_faster(_PASSING)]
        known = list(self.current)
        for vehicle in slow:
            if there := _at(vehicle.box, known):
                self._renew(there[0], vehicle, now)
            elif vehicle.is_slower(STANDING):
                since_s, arrived = vehicle.trail[0].time_s, self._has_arrived(moment, vehicle)
                self.current.append(Halt(vehicle.box, vehicle, since_s, now, arrived, vehicle.heading))
        for halt in self.current:
            if halt.seen_s < now and moment.scene.conditions.can_see:
                self._miss(halt, moment)
        if not self._looks or now - self._looks[-1][0] >= 1:
            self._looks.append((now, [mover.box for mover in moment.everything]))
        over = [halt for halt in self.current if halt.is_over]
        self.current = [halt for halt in self.current if not halt.is_over]
        self._past += (halt for halt in over if not halt.drove_off or not halt.arrived)
        return over

    def look_afresh(self) -> None:
        """After a break or a change of sight, what is newly found may have been there all along."""
        self._looks.clear()

    def _renew(self, halt: Halt, vehicle: Mover, now: float) -> None:
        if vehicle.pace is not None:  # A new track may yet prove to be passing.
            halt.longest_missing_s = max(halt.longest_missing_s, halt.missing_s)
            halt.vehicle, halt.seen_s, halt.missing_s, halt.drove_off = vehicle, now, 0.0, False

    def _miss(self, halt: Halt, moment: Moment) -> None:
        own = halt.vehicle
        halt.drove_off |= own.stepped.time_s > halt.seen_s and covered_share(halt.box, own.box) < 0.5
        hidden = (
            not halt.drove_off
            and moment.time_s - halt.seen_s < _LONGEST_HIDDEN_S
            and any(
                covered_share(halt.box, other.box) > 0.5 for other in moment.everything if other is not own
            )
        )
        if not hidden:
            halt.missing_s += moment.elapsed_s

    def _has_arrived(self, moment: Moment, vehicle: Mover) -> bool:
        now, box = moment.time_s, vehicle.box
        earlier = [halt for halt in _at(box, self._past) if now - halt.seen_s < _REMEMBERED_S]
        if vehicle.travelled >= _DRIVEN:
            return all(
                halt.arrived or halt.drove_off or now - halt.seen_s > _VACATED_AFTER_S for halt in earlier
            )
        # Its track began here: the tracker lost it as it braked, or it was hidden until now.
        if earlier or not self._was_empty(box):
            return False
        if moment.road.carries(box):
            return vehicle.confidence >= _SURE_ON_ROAD
        return vehicle.confidence >= _SURE

    def _was_empty(self, box: Box) -> bool:
        empty = sum(all(covered_share(box, other) < 0.3 for other in boxes) for _, boxes in self._looks)
        return empty >= _EMPTY_LOOKS


def _at(box: Box, halts: Iterable[Halt]) -> list[Halt]:
    """Those in the same place, the best match first."""
    left, top, right, bottom = box
    x, y = (left + right) / 2, (top + bottom) / 2
    # Boxes that are mostly the same hold each other's centres, which rules out nearly all at once.
    near = [halt for halt in halts if halt.box[0] <= x <= halt.box[2] and halt.box[1] <= y <= halt.box[3]]
    overlaps = {halt: overlap for halt in near if (overlap := iou(box, halt.box)) > _SAME_PLACE}
    return sorted(overlaps, key=overlaps.__getitem__, reverse=True)
