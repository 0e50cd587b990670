"""One source's frames in, settled tracks out: measure, schedule, detect, track.

Detection runs beside decoding. For files its answers are taken at fixed points in the footage, never
as they happen to arrive, so results do not depend on the machine's load.
"""

from collections import deque
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import supervision as sv

from pipeline.analysis.asking import Asker, Question
from pipeline.analysis.machines import MachineWatch
from pipeline.analysis.models import Model
from pipeline.analysis.schedule import Scheduler
from pipeline.measure.masks import Polygon
from pipeline.measure.observer import Look, Observer
from pipeline.measure.sight.monitor import Monitor
from pipeline.rules.protocol import Scene
from pipeline.sources.frame import Frame
from pipeline.sources.picture import Picture
from sinks.checkpoint import CheckpointError
from trackers.tracker import Tracker

FILE_DELAY_S = 3.0
CAMERA_DELAY_S = 0.25
_ANSWER_WITHIN_S = 0.7
_MOST_REQUESTS = 32
_HURRIED_FROM_S, _HURRIED_REST_S = 0.25, 0.15

Settled = tuple[Frame, Scene]


class _Request(NamedTuple):
    time_s: float
    asked: tuple[Look, Question] | None
    found: sv.Detections | None = None
    """Instead of the question, once that is answered."""
    seen: tuple[Look, np.ndarray] | None = None
    """The pictures, where machines are watched."""

    def done(self) -> bool:
        return self.asked is None or self.asked[1].done()


class Analysis:
    def __init__(
        self,
        model: Model,
        size: tuple[int, int],
        classes: Collection[str] | None = None,
        masks: Sequence[Polygon] = (),
        every_frame: bool = False,
        live: bool = False,
        next_track_id: int = 1,
        machines: Collection[str] | None = None,
        roster: Mapping[str, Any] | None = None,
    ) -> None:
        wanted = [index for index, name in enumerate(model.class_names) if not classes or name in classes]
        self.tracker = Tracker(model.class_names, size, model.confidence, wanted, next_track_id)
        self._machines: MachineWatch | None = None
        if machines:
            self._machines = MachineWatch(model.class_names, machines, wanted, size, model.confidence, live)
            self._machines.remember((roster or {}).values())
        self.detector_frames = 0
        self.postponed = 0
        """Detections that a camera was due, but put off for lack of time."""
        self._asker = Asker(model, size, live, may_tile=not every_frame)
        self._size = size
        self._every_frame = every_frame
        self._live = live
        self._observer = Observer(size, masks, every_frame)
        self._monitor = Monitor()
        self._scheduler = Scheduler(model.least_interval_s)
        self._undetected: tuple[Look, Picture | None] | None = None
        """The latest look, if it showed a change and the detector has not seen it."""
        self._requests: deque[_Request] = deque()
        self.waiting: deque[Frame] = deque()
        """Frames whose tracks are not yet settled."""
        self._cut_s: float | None = None

    def push(self, frame: Frame, behind_s: float = 0.0) -> list[Settled]:
        """Take the next frame. Returns earlier ones, whose tracks are now settled.

        A camera that is behind looks and detects less often, since dropping frames would lose its tracks.
        """
        settled: list[Settled] = []
        rest_s = _HURRIED_REST_S + behind_s / 2 if behind_s > _HURRIED_FROM_S else 0.0
        if (look := self._observer.look(frame, hurried=rest_s > 0)) and frame.picture:
            if look.cut:
                settled = self._end_scene(cut=True)
                self._cut_s = frame.time_s
            self._monitor.look(look, frame.picture)
            self._consider(look, frame.picture, rest_s)
        self.waiting.append(frame)
        while self._requests and self._answer_is_due(frame.time_s):
            self._take_answer()
        return settled + self._release(frame.time_s - (CAMERA_DELAY_S if self._live else FILE_DELAY_S))

    def flush(self) -> list[Settled]:
        """End every track, and return all the frames that wait."""
        settled = self._end_scene()
        self._observer.forget()
        if settled:
            settled[-1][1].last = True
            if self._machines:
                self._machines.end_tracks(settled[-1][1])
        return settled

    def set_masks(self, masks: Sequence[Polygon]) -> None:
        self._observer.set_masks(masks)

    def cancel(self) -> None:
        for request in self._requests:
            if request.asked:
                request.asked[1].cancel()

    def without_pictures(self) -> "Analysis":
        """A shallow copy for a checkpoint. It waits for the detector, whose answers still keep their turn."""
        self._requests = deque(map(self._answered, self._requests))
        twin = copy(self)
        twin.waiting = deque(replace(frame, picture=None) for frame in self.waiting)
        twin._undetected = self._undetected and (self._undetected[0], None)
        return twin

    def see_again(self, frame: Frame) -> Frame | None:
        """After a checkpoint is loaded, give a waiting frame its picture back. Returns that frame."""
        position = frame.index - self.waiting[0].index if self.waiting else -1
        if position < 0:
            return None
        if frame.time_s != self.waiting[position].time_s:
            raise CheckpointError("the footage no longer has the same timing")
        if self._undetected and self._undetected[0].time_s == frame.time_s:
            self._undetected = self._undetected[0], frame.picture
        self.waiting[position].picture = frame.picture
        return self.waiting[position]

    def _end_scene(self, cut: bool = False) -> list[Settled]:
        if self._undetected:
            look, picture = self._undetected
            assert picture is not None
            self._request(look, picture)
        while self._requests:
            self._take_answer()
        self._scheduler = Scheduler(self._scheduler.least_s)
        if not self.waiting:
            return []
        self.tracker.end_all(self.waiting[-1].time_s)
        if self._machines:
            self._machines.end_scene(self.waiting[-1].time_s, self.tracker, cut)
        return self._release(self.waiting[-1].time_s)

    def _consider(self, look: Look, picture: Picture, rest_s: float) -> None:
        self._undetected = (look, picture) if look.changed else None
        if self._every_frame or self._scheduler.is_due(look.time_s, look.changed):
            # One request each keeps cameras current, and shares an overloaded detector evenly.
            busy = self._live and self._requests and not self._requests[-1].done()
            if busy or self._scheduler.has_detected_within(look.time_s, rest_s):
                self.postponed += 1
            else:
                self._request(look, picture)

    def _request(self, look: Look, picture: Picture) -> None:
        question = self._asker.ask(picture, look.thumbnail, self._monitor.foggy)
        self._requests.append(_Request(look.time_s, (look, question)))
        self._scheduler.detected(look.time_s, look.changed)
        self._observer.detected_on(look)
        self._undetected = None
        self.detector_frames += 1

    def _answer_is_due(self, time_s: float) -> bool:
        request = self._requests[0]
        if self._live:
            return request.done()
        return time_s - request.time_s >= _ANSWER_WITHIN_S or len(self._requests) > _MOST_REQUESTS

    def _take_answer(self) -> None:
        (time_s, _, found, seen), tracker = self._answered(self._requests.popleft()), self.tracker
        assert found is not None
        if self._machines and seen:
            found = self._machines.update(*seen, found, tracker)
        tracker.update(time_s, found)
        self._scheduler.only_machines = bool(self._machines and self._machines.are_alone(tracker))
        self._scheduler.tracked(time_s, tracker.pace, tracker.crowded or tracker.newcomer)

    def _answered(self, request: _Request) -> _Request:
        if request.asked is None:
            return request
        look, question = request.asked
        found = self._observer.describe(look, question.image, question.result())
        return _Request(look.time_s, None, found, (look, question.image) if self._machines else None)

    def _release(self, until_s: float) -> list[Settled]:
        settled = []
        while self.waiting and self.waiting[0].time_s <= until_s:
            frame = self.waiting.popleft()
            time_s, offset = frame.time_s, self._observer.offset_at(frame.time_s)
            tracks, ended = self.tracker.release(time_s, offset)
            scene = Scene(
                time_s, self._size, tracks, ended, self.tracker.unseen_starts,
                conditions=self._monitor.timeline.at(time_s), end_s=frame.end_s, captured=frame.captured,
                offset=offset, cut=time_s == self._cut_s,
            )  # fmt: skip
            if self._machines:
                self._machines.add_to(scene)
            settled.append((frame, scene))
        return settled
