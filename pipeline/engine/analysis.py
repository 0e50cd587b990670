"""One source's frames in, settled tracks out: measure, schedule, detect, track.

Detection runs beside decoding. For files its answers are taken at fixed points in the footage, never
as they happen to arrive, so results do not depend on the machine's load.
"""

from collections import deque
from collections.abc import Collection, Sequence
from concurrent.futures import Future
from dataclasses import dataclass

import numpy as np
import supervision as sv

from pipeline.engine.models import Model
from pipeline.measure.boxes import appearances, displacements
from pipeline.measure.change import has_changed
from pipeline.measure.cuts import is_cut
from pipeline.measure.masks import Masks, Polygon
from pipeline.measure.thumbnail import thumbnail
from pipeline.rules.protocol import Scene
from pipeline.schedule import Scheduler
from pipeline.sources.frame import Frame
from pipeline.sources.picture import Picture
from trackers.tracker import Tracker

FILE_DELAY_S = 3.0
CAMERA_DELAY_S = 0.25
_LOOK_EVERY_S = 0.06
_ANSWER_WITHIN_S = 0.6
_MOST_REQUESTS = 32
_LONGEST_GAP_S = 2.5
"""Tracks do not survive a longer break in the footage, unless the picture is the same after it."""

Settled = tuple[Frame, Scene]


@dataclass(slots=True)
class _Look:
    """A frame that was measured."""

    time_s: float
    picture: Picture
    thumbnail: np.ndarray
    before: tuple[float, np.ndarray] | None
    """The time and thumbnail of the look before."""
    changed: bool


@dataclass(slots=True)
class _Request:
    time_s: float
    thumbnail: np.ndarray
    before: tuple[float, np.ndarray] | None
    image: np.ndarray
    answer: Future[sv.Detections]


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
    ) -> None:
        wanted = classes and [index for index, name in enumerate(model.class_names) if name in classes]
        self.tracker = Tracker(model.class_names, size, model.confidence, wanted or None, next_track_id)
        self.detector_frames = 0
        self.postponed = 0
        """Detections that a camera was due, but put off because the detector was busy."""
        self._model = model
        self._size = size
        self._masks = Masks(masks, size) if masks else None
        self._every_frame = every_frame
        self._live = live
        self._scheduler = Scheduler()
        self._look: _Look | None = None
        self._detected: np.ndarray | None = None
        """The thumbnail of the frame last detected on."""
        self._requests: deque[_Request] = deque()
        self._waiting: deque[Frame] = deque()

    def push(self, frame: Frame) -> list[Settled]:
        """Take the next frame. Returns earlier ones, whose tracks are now settled."""
        settled: list[Settled] = []
        recent = self._look is not None and frame.time_s - self._look.time_s < _LOOK_EVERY_S
        if frame.picture is not None and (self._every_frame or not (frame.optional or recent)):
            settled = self._examine(frame.time_s, frame.picture)
        self._waiting.append(frame)
        while self._requests and self._answer_is_due(frame.time_s):
            self._take_answer()
        return settled + self._release(frame.time_s - (CAMERA_DELAY_S if self._live else FILE_DELAY_S))

    def flush(self) -> list[Settled]:
        """End every track, and return all the frames that wait."""
        look = self._look
        if look is not None and look.changed and look.time_s != self._scheduler.detected_s:
            self._request(look)
        while self._requests:
            self._take_answer()
        self._scheduler, self._look, self._detected = Scheduler(), None, None
        if not self._waiting:
            return []
        self.tracker.end_all(self._waiting[-1].time_s)
        return self._release(self._waiting[-1].time_s)

    def cancel(self) -> None:
        for request in self._requests:
            request.answer.cancel()

    def _examine(self, time_s: float, picture: Picture) -> list[Settled]:
        small = thumbnail(picture)
        watched = self._masks.watched(small) if self._masks else None
        changed = self._detected is None or has_changed(self._detected, small, watched)
        settled = []
        if (
            changed
            and self._look
            and (time_s - self._look.time_s > _LONGEST_GAP_S or is_cut(self._look.thumbnail, small))
        ):
            settled = self.flush()
        self._look = _Look(
            time_s, picture, small, self._look and (self._look.time_s, self._look.thumbnail), changed
        )
        if self._every_frame or self._scheduler.is_due(time_s, changed):
            # One request each keeps cameras current, and shares an overloaded detector evenly.
            if self._live and self._requests and not self._requests[-1].answer.done():
                self.postponed += 1
            else:
                self._request(self._look)
        return settled

    def _request(self, look: _Look) -> None:
        image = look.picture.bgr(self._model.picture_size(*self._size))
        answer = self._model.pool.submit(image, self._live)
        self._requests.append(_Request(look.time_s, look.thumbnail, look.before, image, answer))
        self._scheduler.detected(look.time_s, look.changed)
        self._detected = look.thumbnail
        self.detector_frames += 1

    def _answer_is_due(self, time_s: float) -> bool:
        oldest = self._requests[0]
        if self._live:
            return oldest.answer.done()
        return time_s - oldest.time_s >= _ANSWER_WITHIN_S or len(self._requests) > _MOST_REQUESTS

    def _take_answer(self) -> None:
        request = self._requests.popleft()
        found = request.answer.result()
        boxes = found.xyxy / np.array(request.image.shape[1::-1] * 2)  # Fractions of the picture.
        data = {"appearance": appearances(request.image, boxes)}
        if request.before is not None and (elapsed_s := request.time_s - request.before[0]) < 0.5:
            data["velocity"] = (
                displacements(request.before[1], request.thumbnail, boxes) * self._size / elapsed_s
            )
        detections = sv.Detections(
            boxes * (self._size * 2), confidence=found.confidence, class_id=found.class_id, data=data
        )  # type: ignore[arg-type]
        if self._masks:
            detections = detections[self._masks.keeps(detections.xyxy)]  # type: ignore[assignment]
        self.tracker.update(request.time_s, detections)

    def _release(self, until_s: float) -> list[Settled]:
        settled = []
        while self._waiting and self._waiting[0].time_s <= until_s:
            frame = self._waiting.popleft()
            settled.append((frame, Scene(frame.time_s, self._size, *self.tracker.release(frame.time_s))))
        return settled
