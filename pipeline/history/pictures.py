"""Keeping a source's still and slit-scans, from the frames that are decoded in any case."""

import math
from collections.abc import Sequence

import numpy as np

from pipeline.analysis.analysis import FILE_DELAY_S
from pipeline.history.sampler import Sampler
from pipeline.sources.frame import Frame
from pipeline.sources.picture import Picture
from sinks.history import History
from sinks.history.slits import COLUMNS_A_SECOND, OpenScans, Slit
from sinks.jpeg import jpeg
from sinks.result import Shape

MOST_SCANS = 16
_STILL_SIDE, _BRIEF_STILL_SIDE, _BRIEF_S = 960, 480, 5.0
_LONGEST_WAIT_S = 600.0
_STALE_S = 86_400.0
_CLEARER = 1.2


class StillKeeper:
    """Footage often starts black or at night, so a later picture with more contrast replaces the first.

    So does one from after a cut, once its scene has lasted longer.
    """

    def __init__(self, history: History, size: tuple[int, int]) -> None:
        self._history = history
        self._size = size
        self._unsaved: Picture | None = None
        self._contrast = 0.0
        self._chosen_s = self._due_s = -math.inf
        self._wait_s = 1.0
        self._end_s = self._cut_s = 0.0
        self._lasted_s = math.inf
        """How long the still's own scene lasted, if that is over."""

    def cut(self, time_s: float) -> None:
        if self._cut_s <= self._chosen_s < time_s:
            self._lasted_s = time_s - self._cut_s
        self._cut_s = time_s

    def see(self, frame: Frame, picture: Picture) -> None:
        self._end_s = frame.end_s
        if frame.time_s - self._cut_s > self._lasted_s + FILE_DELAY_S:  # Cuts are told that much later.
            self._contrast, self._due_s = 0.0, frame.time_s
        if frame.time_s >= self._due_s:
            self._due_s, self._wait_s = frame.time_s + self._wait_s, min(4 * self._wait_s, _LONGEST_WAIT_S)
            contrast = float(picture.grey((32, 32)).std())
            if contrast > _CLEARER * self._contrast or frame.time_s - self._chosen_s > _STALE_S:
                self._unsaved, self._contrast, self._chosen_s = picture, contrast, frame.time_s
                self._lasted_s = math.inf

    def save(self, ended: bool) -> None:
        if self._unsaved:
            brief = ended and self._end_s < _BRIEF_S  # Such clips come in thousands.
            side = _BRIEF_STILL_SIDE if brief else _STILL_SIDE
            width, height = (max(2, round(n * min(1, side / max(self._size)) / 2) * 2) for n in self._size)
            self._history.keep_still(jpeg(self._unsaved.bgr((width, height)), 75))
            self._unsaved = None


class ScanKeeper:
    def __init__(self, history: History, shapes: Sequence[Shape], size: tuple[int, int]) -> None:
        slits = (Slit.of(shape.points, size) for shape in shapes if shape.kind == "line")
        self._history = history
        self._slits = list(dict.fromkeys(filter(None, slits)))[:MOST_SCANS]
        self._sampler = Sampler(np.vstack([np.zeros((0, 2)), *(slit.points() for slit in self._slits)]), size)
        self._scans: OpenScans | None = None
        self._column = -1

    def is_due(self, time_s: float) -> bool:
        return bool(self._slits) and int(time_s * COLUMNS_A_SECOND) != self._column

    def is_full(self, time_s: float) -> bool:
        return self._scans is None or self._scans.is_full(time_s)

    def begin(self, time_s: float) -> None:
        full, self._scans = self._scans, OpenScans(self._history, self._slits, time_s)
        if full:
            full.save()
        elif self._column < 0:
            self._history.forget_from(time_s, ".jpg")

    def add(self, time_s: float, picture: Picture) -> None:
        assert self._scans is not None
        self._column = int(time_s * COLUMNS_A_SECOND)
        self._scans.add(time_s, self._sampler.sample(picture))

    def save(self) -> None:
        if self._scans:
            self._scans.save()

    def end_if_long(self) -> None:
        if self._scans and self._scans.is_long:
            self._scans = None
