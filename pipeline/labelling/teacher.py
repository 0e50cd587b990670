"""The second pass: a strong model's boxes on each picked frame, cleaned by tracking those around it."""

from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import supervision as sv

from detectors.runtimes.base import NetworkDetector
from pipeline.labelling.footage import Moment
from pipeline.measure.observer import Observer
from pipeline.sources.frame import Frame
from trackers.tracker import Tracker

CONTEXT_S = 0.45
"""How far before and after a picked frame the model also looks."""
_LOOK_AHEAD_S = 2.0
_SAME_OBJECT_IOU = 0.5
_SMALLEST_SIDE = 2


@dataclass(frozen=True)
class Seen:
    """A frame with its boxes."""

    moment: Moment
    image: np.ndarray
    boxes: sv.Detections


class Teacher:
    def __init__(self, detector: NetworkDetector, confidence: float, wanted: Collection[int]) -> None:
        """The detector must also return boxes that score below `confidence`: a track can vouch for them."""
        self._detector = detector
        self._confidence = confidence
        self._wanted = list(wanted)
        self.changes: Counter[str] = Counter(added=0, removed=0, renamed=0)
        """What tracking did to the boxes that the model alone would have given."""

    def label(self, moments: Iterable[Moment], times_s: Sequence[float]) -> Iterator[Seen]:
        """The moments at `times_s`, which rise, each with its labels."""
        sightings = self._detect(_near(moments, times_s))
        if (first := next(sightings, None)) is None:
            return
        size = first.image.shape[1], first.image.shape[0]
        observer = Observer(size, masks=(), every_frame=True)
        tracker = Tracker(self._detector.class_names, size, self._confidence, self._wanted)
        picked, last_s = set(times_s), first.moment.time_s
        waiting: deque[Seen] = deque()

        def settle(until_s: float) -> Iterator[Seen]:
            while waiting and (time_s := waiting[0].moment.time_s) <= until_s:
                seen = waiting.popleft()
                tracked, _ = tracker.release(time_s, observer.offset_at(time_s))
                yield Seen(seen.moment, seen.image, self._clean(seen, tracked))

        for seen in chain([first], sightings):
            moment = seen.moment
            if after_gap := moment.time_s - last_s > CONTEXT_S:
                observer.forget()
            look = observer.look(Frame(moment.index, moment.time_s, moment.time_s, moment.picture))
            assert look is not None
            if after_gap or look.cut:
                tracker.end_all(last_s)
                yield from settle(last_s)
            tracker.update(last_s := moment.time_s, observer.describe(look, seen.image, seen.boxes))
            if last_s in picked:
                waiting.append(seen)
            yield from settle(last_s - _LOOK_AHEAD_S)
        tracker.end_all(last_s)
        yield from settle(last_s)

    def _detect(self, moments: Iterator[Moment]) -> Iterator[Seen]:
        detector = self._detector
        with ThreadPoolExecutor(detector.concurrency) as pool:
            while group := list(islice(moments, detector.concurrency * detector.batch_size)):
                images = [moment.picture.bgr() for moment in group]
                batches = [
                    images[i : i + detector.batch_size] for i in range(0, len(images), detector.batch_size)
                ]
                yield from map(Seen, group, images, chain.from_iterable(pool.map(detector.detect, batches)))

    def _clean(self, seen: Seen, tracked: sv.Detections) -> sv.Detections:
        """Tracks say what exists and what it is. The model's box in this very frame, if any, is tighter."""
        corners, scores, class_ids = seen.boxes.xyxy, seen.boxes.confidence, seen.boxes.class_id
        assert scores is not None and class_ids is not None and tracked.class_id is not None
        sure = (scores >= self._confidence) & np.isin(class_ids, self._wanted)
        overlaps = sv.box_iou_batch(tracked.xyxy, corners)
        preference = np.where(overlaps >= _SAME_OBJECT_IOU, overlaps + scores, 0)
        labels, used = [], np.zeros(len(corners), bool)
        for row in np.argsort(-preference.max(axis=1, initial=0), kind="stable"):
            box, class_id = tracked.xyxy[row], tracked.class_id[row]
            if preference[row].any():
                column = preference[row].argmax()
                preference[:, column], used[column] = 0, True
                labels.append([*corners[column], class_id])
                self.changes["added"] += int(not sure[column])
                self.changes["renamed"] += int(sure[column] and class_ids[column] != class_id)
            elif (box[:2] > 1).all() and (box[2:] < np.array(seen.image.shape[1::-1]) - 1).all():
                labels.append([*box, class_id])  # Not at the edge, where the object may have left.
                self.changes["added"] += 1
        for column in np.flatnonzero(sure & ~used):
            # An object can pass too fast to be tracked. It stays if the model is all but certain.
            others = np.reshape(labels, (-1, 5))[:, :4]
            is_new = sv.box_iou_batch(corners[[column]], others).max(initial=0) < _SAME_OBJECT_IOU
            if is_new and scores[column] >= (1 + self._confidence) / 2:
                labels.append([*corners[column], class_ids[column]])
            else:
                self.changes["removed"] += 1
        table = np.reshape(labels, (-1, 5))
        table = table[(table[:, 2:4] - table[:, :2]).min(axis=1) >= _SMALLEST_SIDE]
        return sv.Detections(table[:, :4], class_id=table[:, 4].astype(int))


def _near(moments: Iterable[Moment], times_s: Sequence[float]) -> Iterator[Moment]:
    for moment in moments:
        following = bisect_left(times_s, moment.time_s - CONTEXT_S)
        if following == len(times_s):
            return
        if times_s[following] <= moment.time_s + CONTEXT_S:
            yield moment
