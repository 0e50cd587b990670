"""Tracks on disk. A part is two tables: one row for each frame, and one for each box."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sinks.errors import OutputError
from sinks.history.folder import BOXES, FRAMES, LONG_PART_S, PART_S, History
from sinks.history.tables import StoredTable, parquet

if TYPE_CHECKING:
    import supervision as sv

SIDES = ("left", "top", "right", "bottom")
_MOST_BOXES = 200_000
_POINTS_A_PATH = 40


class FrameRow(NamedTuple):
    frame: int
    media_s: float
    end_s: float
    unix_us: int
    """The capture time, or 0 where it is unknown."""
    offset_x: float
    offset_y: float
    notes: str | None
    """JSON for what few frames have."""


class OpenPart:
    """The part that is still growing. Each `save` replaces its files, so a crash leaves the last save."""

    def __init__(self, history: History, start_s: float, class_names: Sequence[str], note: Any) -> None:
        self._history = history
        self.start_s = start_s
        self._class_names = class_names
        self._note = note
        self._frames: list[FrameRow] = []
        self._counts: list[int] = []
        self._boxes = self._saved = 0
        self._columns: dict[str, tuple[bytearray, np.dtype]] = {}

    def is_full(self, time_s: float) -> bool:
        return time_s - self.start_s >= PART_S or self._boxes >= _MOST_BOXES

    @property
    def is_long(self) -> bool:
        return self._frames[-1].media_s - self.start_s >= LONG_PART_S or self._boxes >= _MOST_BOXES // 10

    def add(self, row: FrameRow, tracks: sv.Detections) -> None:
        self._frames.append(row)
        self._counts.append(count := len(tracks.xyxy))
        if count:
            self._boxes += count
            columns: dict[str, Any] = {
                "xyxy": tracks.xyxy,
                "track_id": tracks.tracker_id,
                "class_id": tracks.class_id,
                "confidence": tracks.confidence,
                **tracks.data,
            }
            del columns["class_name"]
            if not self._columns:
                self._columns = {name: (bytearray(), values.dtype) for name, values in columns.items()}
            for name, (content, dtype) in self._columns.items():
                content += columns[name].astype(dtype, copy=False).tobytes()

    def save(self) -> None:
        if self._saved == len(self._frames):
            return
        *numbers, notes = zip(*self._frames, strict=True)
        types = (np.int64, float, float, np.int64, float, float)
        frames = dict(zip(FrameRow._fields, map(np.array, numbers, types), strict=False))
        # Boxes first: readers go by the frames, and ignore boxes beyond them.
        if self._boxes:
            content = parquet(self._box_columns(frames["frame"]))
            self._history.write_part(self.start_s, BOXES, content, durable=True)
        content = parquet(frames | {"notes": list(notes)}, self._note | {"boxes": self._boxes})
        self._history.write_part(self.start_s, FRAMES, content, durable=True)
        self._saved = len(self._frames)

    def _box_columns(self, frames: np.ndarray) -> dict[str, Any]:
        """Track by track, so that each row is nearly the one before."""
        columns = {name: np.frombuffer(content, dtype) for name, (content, dtype) in self._columns.items()}
        counts = np.array(self._counts)
        columns = {
            "frame": np.repeat(frames, counts),
            "track_id": columns.pop("track_id"),
            **dict(zip(SIDES, columns.pop("xyxy").reshape(-1, 4).T, strict=True)),
            **columns,
            # The order within a frame decides the order of its events.
            "rank": np.arange(self._boxes) - np.repeat(counts.cumsum() - counts, counts),
        }
        order = np.argsort(columns["track_id"], kind="stable")
        columns = {name: values[order] for name, values in columns.items()}
        return columns | {"label": np.array(self._class_names, object)[columns["class_id"]].tolist()}


class StoredPart:
    def __init__(self, path: Path) -> None:
        """`path` is that of its frames."""
        self._path = path
        self._table = StoredTable(path)
        self.note: dict[str, Any] = self._table.note

    def frames(self) -> dict[str, np.ndarray]:
        return {name: self._table.numbers(name) for name in FrameRow._fields[:-1]}

    def notes(self) -> list[str | None]:
        return self._table.texts("notes")

    def boxes(self) -> dict[str, np.ndarray]:
        """Track by track."""
        if not self.note["boxes"]:
            return {name: np.zeros(0, int) for name in ("frame", "track_id", "class_id", "rank")} | {
                name: np.zeros(0, np.float32) for name in (*SIDES, "confidence")
            }
        table = StoredTable(self._path.with_name(self._path.name.replace(FRAMES, BOXES)))
        return {name: table.numbers(name) for name in table.names if name != "label"}


def latest_paths(box_files: Sequence[Path], most: int) -> list[tuple[str, list[tuple[float, float]]]]:
    paths: list[tuple[str, list[tuple[float, float]]]] = []
    for file in reversed(box_files[-12:]):
        with suppress(OutputError):
            table = StoredTable(file)
            left, top, right, bottom = map(table.numbers, SIDES)
            centres, labels = np.column_stack([left + right, top + bottom]) / 2, table.texts("label")
            _, starts, lengths = np.unique(table.numbers("track_id"), return_index=True, return_counts=True)
            for start, length in reversed(list(zip(starts.tolist(), lengths.tolist(), strict=True))):
                rows = np.linspace(start, start + length - 1, min(length, _POINTS_A_PATH)).astype(int)
                paths.append((labels[rows[-1]], [(x, y) for x, y in centres[rows].round().tolist()]))
        if len(paths) >= most:
            break
    return paths[:most]
