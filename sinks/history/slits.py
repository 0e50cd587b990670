"""Slit-scans: the pixels under a line, frame beside frame. Whatever crosses the line appears once."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from sinks.history.folder import LONG_PART_S, PART_S, History
from sinks.jpeg import decoded, jpeg

COLUMNS_A_SECOND = 20
_LONGEST_FILL_S = 1.0
_BLANK = 128
_YUV_TO_BGR = np.array([[1.164, 2.017, 0, -276.8], [1.164, -0.392, -0.813, 135.6], [1.164, 0, 1.596, -222.9]])


@dataclass(frozen=True)
class Slit:
    """The part of a line that lies in the picture. The scan's top is its left end, or its upper end."""

    start: tuple[int, int]
    end: tuple[int, int]

    @classmethod
    def of(cls, points: Sequence[Sequence[float]], size: Sequence[int]) -> "Slit | None":
        ends = [(round(x), round(y)) for x, y in points]
        inside, *clipped = cv2.clipLine((0, 0, size[0], size[1]), ends[0], ends[1])
        (x1, y1), (x2, y2) = clipped
        if not inside or (x1, y1) == (x2, y2):
            return None
        return cls(*sorted([(x1, y1), (x2, y2)], key=lambda end: end[abs(x2 - x1) < abs(y2 - y1)]))

    @property
    def kind(self) -> str:
        """Named by where it lies, so that a renamed line keeps its scans and a moved one does not."""
        return f"slit-{hashlib.sha256(repr((self.start, self.end)).encode()).hexdigest()[:8]}.jpg"

    @property
    def height(self) -> int:
        return min(max(round(math.dist(self.start, self.end) / 64), 6), 14) * 16

    def points(self) -> np.ndarray:
        return np.linspace(self.start, self.end, self.height)

    def share_along(self, x: float, y: float) -> float:
        (x1, y1), (x2, y2) = self.start, self.end
        share = ((x - x1) * (x2 - x1) + (y - y1) * (y2 - y1)) / math.dist(self.start, self.end) ** 2
        return min(max(share, 0.0), 1.0)


class OpenScans:
    """The scans that are still growing. Each `save` replaces their files."""

    def __init__(self, history: History, slits: Sequence[Slit], start_s: float) -> None:
        self._history = history
        self._slits = slits
        self._start_s = start_s
        self._times: list[float] = []
        self._samples = bytearray()
        self._saved = 0

    def is_full(self, time_s: float) -> bool:
        return time_s - self._start_s >= PART_S

    @property
    def is_long(self) -> bool:
        return self._times[-1] >= LONG_PART_S

    def add(self, time_s: float, samples: bytes) -> None:
        """Limited-range Y, then U, then V, at the points of every slit."""
        self._times.append(time_s - self._start_s)
        self._samples += samples

    def save(self) -> None:
        if len(self._times) in (self._saved, 1):
            return
        times = np.array(self._times)
        # A little past the last frame, so that no seam shows before the next part.
        count = math.ceil((times[-1] + min(times[-1] - times[-2], _LONGEST_FILL_S)) * COLUMNS_A_SECOND) + 4
        wanted = (np.arange(count) + 0.5) / COLUMNS_A_SECOND
        nearest = np.searchsorted((times[1:] + times[:-1]) / 2, wanted)
        columns = np.frombuffer(self._samples, np.uint8).reshape(len(times), 3, -1)[nearest]
        scans = cv2.transform(
            cv2.merge([cv2.transpose(columns[:, plane]) for plane in range(3)]), _YUV_TO_BGR
        )
        scans[:, abs(times[nearest] - wanted) > _LONGEST_FILL_S] = _BLANK
        for slit in self._slits:
            scan, scans = scans[: slit.height], scans[slit.height :]
            self._history.write_part(self._start_s, slit.kind, jpeg(scan, 80))
        self._saved = len(times)


class StoredScan:
    def __init__(self, history: History, slit: Slit) -> None:
        self._slit = slit
        self._parts = history.parts(slit.kind)
        self._decoded: tuple[Path, np.ndarray | None] | None = None

    def cut(self, start_s: float, end_s: float) -> np.ndarray | None:
        """Grey where nothing is stored, and None if that is everywhere."""
        width = max(1, round((end_s - start_s) * COLUMNS_A_SECOND))
        picture, found = np.full((self._slit.height, width, 3), _BLANK, np.uint8), False
        for part_s, path in self._parts:
            if start_s - PART_S < part_s < end_s and (part := self._read(path)) is not None:
                shift = round((part_s - start_s) * COLUMNS_A_SECOND)
                first, last = max(shift, 0), min(shift + part.shape[1], width)
                if first < last:
                    picture[:, first:last], found = part[:, first - shift : last - shift], True
        return picture if found else None

    def _read(self, path: Path) -> np.ndarray | None:
        if not self._decoded or self._decoded[0] != path:
            try:
                self._decoded = path, decoded(path.read_bytes())
            except OSError:
                return None
        part = self._decoded[1]
        return part if part is not None and len(part) == self._slit.height else None
