"""A time-aware tracker that looks ahead.

`update` takes detections as often or as rarely as they come. `release` follows some way behind and
gives every frame its boxes, by which time gaps are bridged and doubtful tracks are proved or dropped.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import supervision as sv

from trackers.matching import match
from trackers.motion import Motion
from trackers.sightings import Sightings
from trackers.track import Track

WEAK_SHARE = 0.4
"""Detections are useful down to this share of the model's usual threshold."""
_CONFIDENT = 1.2
_LOST_S = 2.0
_TENTATIVE_LOST_S = 0.4
_LONGEST_EXTENSION_S = 0.25


@dataclass(frozen=True, slots=True)
class EndedTrack:
    track_id: int
    label: str
    box: tuple[float, ...]
    first_s: float
    last_s: float
    confidence: float


class Tracker:
    def __init__(
        self,
        class_names: Sequence[str],
        size: tuple[int, int],
        confidence: float = 0.25,
        wanted: Collection[int] | None = None,
        next_id: int = 1,
    ) -> None:
        """Every class is tracked, so that all votes count, but only tracks voted a `wanted` class are shown."""
        self.next_id = next_id
        self._names = np.array(class_names)
        self._extent = np.array(size * 2, np.float32)
        self._confidence = confidence
        self._wanted = frozenset(range(len(class_names)) if wanted is None else wanted)
        self._motion: Motion | None = None
        self._active: list[Track] = []
        """One per row of `_motion`."""
        self._shown: list[Track] = []
        """Confirmed tracks, until their end has been released."""
        self._updated_s: float | None = None
        self._updates = 0

    def update(self, time_s: float, detections: sv.Detections) -> None:
        """Take one frame's detections. `data` may hold each box's `velocity` (pixels a second) and `appearance`."""
        seen = Sightings.of(detections)
        extension_s = (
            0.0 if self._updated_s is None else min((time_s - self._updated_s) / 2, _LONGEST_EXTENSION_S)
        )
        unmatched = np.ones(len(seen.score), bool)
        if self._motion is not None:
            rows, columns = match(time_s, self._motion, seen, self._confidence * _CONFIDENT)
            unmatched[columns] = False
            matched = seen[columns]
            if len(rows):
                self._motion.observe(time_s, rows, matched)
            self._record(time_s, self._motion, rows, matched)
            self._expire(time_s, self._motion, extension_s)
        if unmatched.any():
            self._start(time_s, seen[unmatched], extension_s)
        self._updated_s = time_s
        self._updates += 1

    def end_all(self, time_s: float) -> None:
        """End every track after the frame at `time_s`, as at a cut or the end of the footage."""
        for track in self._active:
            # In a scene too short to confirm anything, such as a still, a confident detection is enough.
            if track.hits == self._updates and track.best_score >= self._confidence:
                self._confirm(track)
            track.shown_until_s = min(track.shown_until_s, time_s)
            track.ended = True
        self._motion, self._active, self._updated_s, self._updates = None, [], None, 0

    def release(self, time_s: float) -> tuple[sv.Detections, list[EndedTrack]]:
        """The boxes of the frame at `time_s`, and the tracks that are now over. Times must rise."""
        points, visible, ended = [], [], []
        for track in self._shown:
            if point := track.point_at(time_s):
                if not track.track_id:
                    track.track_id, self.next_id = self.next_id, self.next_id + 1
                points.append(point)
                visible.append(track)
            if track.ended and time_s >= track.shown_until_s:
                ended.append(track)
        if ended:
            self._shown = [
                track for track in self._shown if not (track.ended and time_s >= track.shown_until_s)
            ]
        return self._detections(points, visible), [self._summary(track) for track in ended if track.track_id]

    def _record(self, time_s: float, motion: Motion, rows: np.ndarray, seen: Sightings) -> None:
        points = np.column_stack([np.full(len(rows), time_s), seen.boxes, seen.score]).tolist()
        velocities = np.nan_to_num(motion.velocity[rows]).tolist()
        tracks = [self._active[row] for row in rows.tolist()]
        for track, point, class_id, velocity in zip(
            tracks, points, seen.class_id.tolist(), velocities, strict=True
        ):
            track.observe(point, class_id, velocity)
            if not track.confirmed:
                if track.is_convincing(self._confidence):
                    self._confirm(track)
                while time_s - track.path[0][0] > 10:  # A doubtful object may stay in view for months.
                    del track.path[0]
        motion.class_id[rows] = [track.class_id for track in tracks]

    def _confirm(self, track: Track) -> None:
        if not track.confirmed and track.class_id in self._wanted:
            track.confirmed = True
            self._shown.append(track)

    def _expire(self, time_s: float, motion: Motion, extension_s: float) -> None:
        for row in np.flatnonzero(motion.seen_s < time_s).tolist():
            track, seen_s = self._active[row], motion.seen_s[row]
            just_lost = seen_s == self._updated_s
            if just_lost:
                track.shown_until_s = time_s - extension_s
            limit_s = _LOST_S if track.hits >= 3 else _TENTATIVE_LOST_S
            track.ended = not just_lost and time_s - track.shown_until_s > limit_s
        alive = [not track.ended for track in self._active]
        if not all(alive):
            self._active = list(compress(self._active, alive))
            self._motion = motion[np.array(alive)] if self._active else None

    def _start(self, time_s: float, seen: Sightings, extension_s: float) -> None:
        first_row = len(self._active)
        started = Motion.starting_at(time_s, seen)
        self._motion = (
            started[np.arange(len(seen.score))] if self._motion is None else self._motion.joined(started)
        )
        self._active += [Track(time_s, time_s - extension_s, box) for box in seen.boxes.tolist()]
        self._record(time_s, self._motion, np.arange(first_row, len(self._active)), seen)

    def _label(self, track: Track) -> int:
        if track.class_id in self._wanted:
            return track.class_id
        return max(self._wanted & track.votes.keys(), key=track.votes.__getitem__)

    def _detections(self, points: list[list[float]], tracks: list[Track]) -> sv.Detections:
        table = np.array(points, np.float32).reshape(-1, 6)
        class_ids = np.array([self._label(track) for track in tracks], int)
        return sv.Detections(
            xyxy=np.minimum(np.maximum(table[:, 1:5], 0), self._extent),
            confidence=table[:, 5],
            class_id=class_ids,
            tracker_id=np.array([track.track_id for track in tracks], int),
            data={"class_name": self._names[class_ids]},
        )

    def _summary(self, track: Track) -> EndedTrack:
        last = track.path[-1]
        label = str(self._names[self._label(track)])
        return EndedTrack(
            track.track_id, label, tuple(last[1:5]), track.first_s, last[0], track.total_score / track.hits
        )
