"""Looking at a source's frames, a dozen times a second, through their thumbnails."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import supervision as sv

from pipeline.measure.boxes import appearances, displacements
from pipeline.measure.camera_motion import camera_shift
from pipeline.measure.change import has_changed
from pipeline.measure.cuts import is_cut
from pipeline.measure.masks import Masks, Polygon
from pipeline.measure.thumbnail import thumbnail
from pipeline.sources.frame import Frame

_LOOK_EVERY_S = 0.06
_HURRIED_LOOK_EVERY_S = 0.11
_STILL_LOOK_EVERY_S = 0.18
_STUTTER_S = 0.18
_FLOW_SPAN_S = 0.05, 0.5
"""Closer frames need no flow to be matched, and flow cannot be found between those further apart."""
_LONGEST_GAP_S = 2.5
"""A longer break in the footage is a cut, unless the picture is the same after it."""


@dataclass(frozen=True, slots=True)
class Look:
    time_s: float
    thumbnail: np.ndarray
    earlier: np.ndarray | None
    """The thumbnail of the look before, in the same scene."""
    since_s: float
    changed: bool
    """Whether the picture differs from the one last detected on."""
    cut: bool
    offset: np.ndarray
    """Pixels by which the camera's own motion has shifted the picture since the footage began."""
    shift: np.ndarray
    """The part of that since the look before."""


class Observer:
    def __init__(self, size: tuple[int, int], masks: Sequence[Polygon], every_frame: bool) -> None:
        self._size = size
        self.set_masks(masks)
        self._every_frame = every_frame
        self._last: Look | None = None
        self._detected: np.ndarray | None = None
        self._offset = np.zeros(2)
        self._offsets: deque[tuple[float, float, float]] = deque([(-1.0, 0.0, 0.0)])

    def set_masks(self, masks: Sequence[Polygon]) -> None:
        self._masks = Masks(masks, self._size) if masks else None

    def look(self, frame: Frame, hurried: bool = False) -> Look | None:
        """None for a frame that can add nothing to the last look."""
        last = self._last
        since_s = frame.time_s - last.time_s if last else 0.0
        busy_s = _HURRIED_LOOK_EVERY_S if hurried else _LOOK_EVERY_S
        too_soon = last is not None and since_s < (busy_s if last.changed else _STILL_LOOK_EVERY_S)
        if frame.picture is None or (not self._every_frame and (frame.optional or too_soon)):
            return None
        small = thumbnail(frame.picture)
        watched = self._masks.watched(small) if self._masks else None
        changed = self._detected is None or has_changed(self._detected, small, watched)
        cut, moved = False, None
        if last and changed:
            # Converted and screen-recorded footage repeats pictures, which would read as a sudden stop.
            if not self._every_frame and since_s < _STUTTER_S and not has_changed(last.thumbnail, small):
                return None
            cut = since_s > _LONGEST_GAP_S or is_cut(last.thumbnail, small)
            moved = None if cut else camera_shift(last.thumbnail, small)
        shift = np.zeros(2) if moved is None else moved * self._size
        self._offset = self._offset + shift
        self._offsets.append((frame.time_s, float(self._offset[0]), float(self._offset[1])))
        earlier = None if cut or last is None else last.thumbnail
        self._last = Look(frame.time_s, small, earlier, since_s, changed, cut, self._offset, shift)
        return self._last

    def offset_at(self, time_s: float) -> tuple[float, float]:
        """The camera's offset at any frame. Earlier times cannot be asked for afterwards."""
        offsets = self._offsets
        while len(offsets) > 1 and offsets[1][0] <= time_s:
            offsets.popleft()
        (start_s, x, y), (end_s, end_x, end_y) = offsets[0], offsets[min(1, len(offsets) - 1)]
        share = (time_s - start_s) / (end_s - start_s) if end_s > start_s else 0.0
        return x + share * (end_x - x), y + share * (end_y - y)

    def detected_on(self, look: Look) -> None:
        self._detected = look.thumbnail

    def forget(self) -> None:
        self._last = self._detected = None

    def describe(self, look: Look, image: np.ndarray, found: sv.Detections) -> sv.Detections:
        """What was `found` in `image` outside the masks, with its velocity and appearance.

        Boxes are in source pixels, less the camera's offset, so that the tracker sees a steady picture.
        """
        fractions = found.xyxy / np.array(image.shape[1::-1] * 2)
        data: dict[str, Any] = {"appearance": appearances(image, fractions)}
        if look.earlier is not None and _FLOW_SPAN_S[0] < look.since_s < _FLOW_SPAN_S[1]:
            moves = displacements(look.earlier, look.thumbnail, fractions) * self._size
            data["velocity"] = (moves - look.shift) / look.since_s
        boxes = fractions * (self._size * 2)
        steadied = boxes - np.tile(look.offset, 2)
        detections = sv.Detections(steadied, confidence=found.confidence, class_id=found.class_id, data=data)
        return detections.select(self._masks.keeps(boxes)) if self._masks else detections
