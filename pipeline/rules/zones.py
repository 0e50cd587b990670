"""Tracks entering, dwelling in and leaving a polygon, judged where they touch the ground."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from pipeline.rules.boxes import Box, foot_of
from pipeline.rules.protocol import Scene
from sinks.event import Event

_MARGIN = 0.15
"""How far outside a track must go to have left, as a share of the box. Jitter stays within this."""


@dataclass(slots=True)
class _Visit:
    entered_s: float
    seen_s: float
    dwelt: bool = False


def stands_in(outline: np.ndarray, box: Box) -> bool:
    return cv2.pointPolygonTest(outline, foot_of(box), False) >= 0


def has_left(outline: np.ndarray, box: Box) -> bool:
    depth = cv2.pointPolygonTest(outline, foot_of(box), True)
    return depth < -_MARGIN * max(box[2] - box[0], box[3] - box[1])


class ZoneRule:
    def __init__(
        self,
        name: str,
        points: Sequence[tuple[float, float]],
        dwell_s: float,
        classes: Collection[str] | None = None,
    ) -> None:
        self.name = name
        self._outline = np.array(points, np.float32)
        self._bounds = [*self._outline.min(axis=0).tolist(), *self._outline.max(axis=0).tolist()]
        self._dwell_s = dwell_s
        self._classes = classes
        self._visits: dict[int, _Visit] = {}

    def update(self, scene: Scene) -> Iterator[Event]:
        now, visits = scene.time_s, self._visits
        least_x, least_y, most_x, most_y = self._bounds
        for track_id, label, box in scene.objects:
            if track_id not in visits:
                near = least_y <= box[3] <= most_y and least_x <= (box[0] + box[2]) / 2 <= most_x
                wanted = near and (self._classes is None or label in self._classes)
                if wanted and stands_in(self._outline, box):
                    visits[track_id] = _Visit(now, now)
                    yield self._event("zone_enter", track_id, label, box, None)
            elif stands_in(self._outline, box):
                visit = visits[track_id]
                visit.seen_s = now
                if not visit.dwelt and now - visit.entered_s >= self._dwell_s:
                    visit.dwelt = True
                    yield self._event("dwell", track_id, label, box, now - visit.entered_s)
            elif has_left(self._outline, box):
                yield self._leave(track_id, label, box)
        for track in scene.ended:
            if track.track_id in self._visits:
                yield self._leave(track.track_id, track.label, track.box)

    def _leave(self, track_id: int, label: str, box: Box) -> Event:
        visit = self._visits.pop(track_id)
        return self._event("zone_exit", track_id, label, box, visit.seen_s - visit.entered_s)

    def _event(self, kind: str, track_id: int, label: str, box: Box, duration_s: float | None) -> Event:
        timing = {} if duration_s is None else {"duration_s": round(duration_s, 3)}
        return Event(kind, self.name, track_id, label, box, {**timing, "occupancy": len(self._visits)})
