"""A time-aware tracker that looks ahead.

`update` takes detections as often or as rarely as they come. `release` follows some way behind and
gives every frame its boxes, by which time gaps are bridged and doubtful tracks are proved or dropped.
"""

from collections.abc import Collection, Sequence
from itertools import compress

import numpy as np
import supervision as sv

from trackers import evidence
from trackers.labels import Labels
from trackers.matching import match
from trackers.motion import Motion, known
from trackers.sightings import Sightings
from trackers.track import EndedTrack, Point, Track

_LOST_S = 2.2
_DOUBTFUL_LOST_S = 0.4
_LONGEST_EXTENSION_S = 0.25
_STEPS_A_PIXEL, _SCORE_STEPS = 16, 1024
"""Finer digits are noise, and would double the size of stored tracks."""


class Tracker:
    def __init__(
        self,
        class_names: Sequence[str],
        size: tuple[int, int],
        confidence: float = 0.25,
        wanted: Collection[int] | None = None,
        next_id: int = 1,
    ) -> None:
        """`confidence` is the score from which the model is usually right.

        Every class is tracked, so that all votes count, but only tracks voted a `wanted` class are shown.
        """
        self.next_id = next_id
        self.pace = 0.0
        """The speed of the fastest shown track at the last update, in its own sizes a second."""
        self.crowded = False
        """Whether a shown track was moving among neighbours that hide it."""
        self.newcomer = False
        """Whether something has just appeared that another detection would prove or disprove."""
        self.unseen_starts: dict[int, Point] = {}
        """For tracks first shown in the last release, where they were while still in doubt."""
        self._labels = Labels(class_names, wanted)
        self._extent = np.array(size * 2, np.float32)
        self._confidence = confidence
        self._motion: Motion | None = None
        self._active: list[Track] = []
        """One per row of `_motion`."""
        self._shown: list[Track] = []
        """Confirmed tracks, until their end has been released."""
        self._updated_s: float | None = None
        self._updates = 0

    @property
    def is_following(self) -> bool:
        return self.newcomer or any(track.confirmed for track in self._active)

    def update(self, time_s: float, detections: sv.Detections) -> None:
        """Take one frame's detections. `data` may hold each box's `velocity` (px/s) and `appearance`."""
        seen = Sightings.of(detections, self._confidence)
        step_s = None if self._updated_s is None else time_s - self._updated_s
        unclaimed = np.ones(len(seen.score), bool)
        self.pace, self.crowded, self.newcomer = 0.0, False, False
        if (motion := self._motion) is not None:
            rows, columns = match(time_s, motion, seen, evidence.confident_score(self._confidence))
            unclaimed[columns] = False
            seen.mark_echoes_of(columns[motion.confirmed[rows]])
            matched = seen[columns]
            motion.observe(time_s, rows, matched)
            self._record(time_s, step_s, motion, rows, matched)
            self._expire(time_s, step_s, motion)
        if (new := unclaimed & evidence.may_start(seen, self._confidence)).any():
            self._start(time_s, step_s, seen[new])
        self._updated_s = time_s
        self._updates += 1

    def end_all(self, time_s: float) -> None:
        """End every track after the frame at `time_s`, as at a cut or the end of the footage."""
        for track in self._active:
            # In a scene too short to prove anything, such as a still, being seen throughout is enough.
            if track.hits == self._updates and track.total_score >= track.hits * self._confidence:
                self._confirm(track)
            track.shown_until_s = min(track.shown_until_s, time_s)
            track.ended = True
        self._motion, self._active, self._updated_s, self._updates = None, [], None, 0

    def release(
        self, time_s: float, offset: tuple[float, float] = (0, 0)
    ) -> tuple[sv.Detections, list[EndedTrack]]:
        """The boxes of the frame at `time_s`, and the tracks that are now over. Times must rise.

        `offset` is added to the boxes, where the camera's motion was taken out of the detections.
        """
        points, visible, over = [], [], []
        self.unseen_starts = {}
        for track in self._shown:
            start = track.path[0]
            if point := track.point_at(time_s):
                if not track.track_id:
                    track.track_id, self.next_id = self.next_id, self.next_id + 1
                    if track.shown_from_s <= start[0] < time_s:
                        box = self._in_picture(np.array(start[1:5]), offset).tolist()
                        self.unseen_starts[track.track_id] = [start[0], *box]
                points.append(point)
                visible.append(track)
            if track.ended and time_s >= track.shown_until_s:
                over.append(track)
        for track in over:
            self._shown.remove(track)
        ended = [self._summary(track, offset) for track in over if track.track_id]
        return self._detections(points, visible, offset), ended

    def _record(
        self, time_s: float, step_s: float | None, motion: Motion, rows: np.ndarray, seen: Sightings
    ) -> None:
        velocities = known(motion.velocity[rows])
        paces = np.hypot(*velocities.T) / np.sqrt(seen.size.prod(axis=1)) * (motion.hits[rows] > 2)
        gains = evidence.gained(seen, paces, step_s, self._confidence)
        points = np.column_stack([np.full(len(rows), time_s), seen.boxes, seen.score])
        tracks = [self._active[row] for row in rows.tolist()]
        columns = (column.tolist() for column in (points, seen.class_id, velocities, gains, seen.echo))
        for track, point, class_id, velocity, gain, echo in zip(tracks, *columns, strict=True):
            track.observe(point, velocity)
            self._labels.vote(track, class_id, point[5])
            if not track.confirmed:
                track.weigh(gain, echo)
                if track.evidence >= evidence.NEEDED and track.hits > 1:
                    self._confirm(track)
                self.newcomer |= track.hits == 1 and gain > 0 and self._labels.is_wanted(track)
        motion.class_id[rows] = [track.class_id for track in tracks]
        motion.confirmed[rows] = [track.confirmed for track in tracks]
        shown = motion.confirmed[rows]
        self.pace = max(self.pace, paces[shown].max(initial=0))
        self.crowded |= bool((shown & seen.crowded & (paces > 0.2)).any())

    def _confirm(self, track: Track) -> None:
        if not track.confirmed and self._labels.is_wanted(track):
            track.confirmed = True
            self._shown.append(track)

    def _expire(self, time_s: float, step_s: float | None, motion: Motion) -> None:
        for row in np.flatnonzero(motion.seen_s < time_s).tolist():
            track = self._active[row]
            track.evidence -= evidence.lost(step_s)
            if motion.seen_s[row] == self._updated_s:
                track.shown_until_s = time_s - _extension_s(step_s)
            else:
                track.ended = time_s - track.shown_until_s > (
                    _LOST_S if track.confirmed else _DOUBTFUL_LOST_S
                )
        alive = [not track.ended for track in self._active]
        if not all(alive):
            self._active = list(compress(self._active, alive))
            self._motion = motion[np.array(alive)] if self._active else None

    def _start(self, time_s: float, step_s: float | None, seen: Sightings) -> None:
        started = Motion.starting_at(time_s, seen)
        self._motion = started if self._motion is None else self._motion.joined(started)
        rows = len(self._active) + np.arange(len(seen.score))
        self._active += [Track(time_s, time_s - _extension_s(step_s)) for _ in rows]
        self._record(time_s, step_s, self._motion, rows, seen)

    def _detections(
        self, points: list[Point], tracks: list[Track], offset: tuple[float, float]
    ) -> sv.Detections:
        table = np.array(points).reshape(-1, 6)
        class_ids = np.array([track.label_id for track in tracks], int)
        return sv.Detections(
            xyxy=self._in_picture(table[:, 1:5], offset),
            confidence=(np.rint(table[:, 5] * _SCORE_STEPS) / _SCORE_STEPS).astype(np.float32),
            class_id=class_ids,
            tracker_id=np.array([track.track_id for track in tracks], int),
            data={"class_name": self._labels.names[class_ids]},
        )

    def _summary(self, track: Track, offset: tuple[float, float]) -> EndedTrack:
        last_s, box = track.path[-1][0], self._in_picture(np.array(track.path[-1][1:5]), offset).tolist()
        label, confidence = str(self._labels.names[track.label_id]), track.total_score / track.hits
        return EndedTrack(track.track_id, label, tuple(box), track.first_s, last_s, confidence)

    def _in_picture(self, boxes: np.ndarray, offset: tuple[float, float]) -> np.ndarray:
        return in_picture(boxes, offset, self._extent)


def in_picture(boxes: np.ndarray, offset: tuple[float, float], extent: np.ndarray) -> np.ndarray:
    """Steadied boxes where the picture shows them. `extent` is its width and height, twice."""
    placed = np.rint((boxes + offset * 2) * _STEPS_A_PIXEL) / _STEPS_A_PIXEL
    return np.minimum(np.maximum(placed, 0), extent).astype(np.float32)


def _extension_s(step_s: float | None) -> float:
    """An object came or went between two detections: on average, halfway."""
    return min((step_s or 0) / 2, _LONGEST_EXTENSION_S)
