"""Scenes to stored rows and back, bit for bit, so that rules cannot tell a replay from a run."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import astuple, fields
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

import numpy as np

from pipeline.measure.conditions import Conditions
from pipeline.rules.protocol import Scene
from sinks.history.tracks import SIDES, FrameRow, StoredPart
from trackers.track import EndedTrack

_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)
_APART = ("time_s", "size", "tracks", "end_s", "captured", "offset", "conditions")
_NOTED = tuple(field.name for field in fields(Scene) if field.name not in _APART)
"""Fields that are empty or false in most frames."""


def row_of(index: int, scene: Scene, earlier: Conditions | None) -> FrameRow:
    """`earlier` are the conditions of the row before, in the same part."""
    notes = {name: value for name in _NOTED if (value := getattr(scene, name))}
    if scene.conditions is not earlier and scene.conditions != earlier:
        notes["conditions"] = scene.conditions
    return FrameRow(
        index,
        scene.time_s,
        scene.time_s if scene.end_s is None else scene.end_s,
        (scene.captured - _EPOCH) // _MICROSECOND if scene.captured else 0,
        *scene.offset,
        json.dumps(notes, default=_plain, separators=(",", ":")) if notes else None,
    )


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else astuple(value)


class StoredTracks:
    """One frame's rows, in place of an `sv.Detections`, which is slow to make and slower to import."""

    def __init__(self, columns: dict[str, np.ndarray], rows: slice) -> None:
        self._columns = columns
        self._rows = rows

    @property
    def xyxy(self) -> np.ndarray:
        return self._columns["xyxy"][self._rows]

    @property
    def confidence(self) -> np.ndarray:
        return self._columns["confidence"][self._rows]

    @property
    def class_id(self) -> np.ndarray:
        return self._columns["class_id"][self._rows]

    @property
    def tracker_id(self) -> np.ndarray:
        return self._columns["track_id"][self._rows]

    @cached_property
    def data(self) -> dict[str, np.ndarray]:
        own = ("xyxy", "confidence", "class_id", "track_id")
        return {name: values[self._rows] for name, values in self._columns.items() if name not in own}

    def __len__(self) -> int:
        return self._rows.stop - self._rows.start


def scenes_of(part: StoredPart, class_names: Sequence[str]) -> Iterator[tuple[int, Scene]]:
    frames, boxes = part.frames(), part.boxes()
    order = np.lexsort((boxes.pop("rank"), boxes["frame"]))
    columns = {name: values[order] for name, values in boxes.items()}
    columns["xyxy"] = np.column_stack([columns.pop(side) for side in SIDES])
    columns["class_name"] = np.array(class_names)[columns["class_id"]]
    ends = np.searchsorted(columns.pop("frame"), frames["frame"], "right").tolist()
    labels = np.array(class_names, object)[columns["class_id"]].tolist()
    objects = list(zip(columns["track_id"].tolist(), labels, columns["xyxy"].tolist(), strict=True))

    size, conditions, start = tuple(part.note["size"]), Conditions(), 0
    rows = zip(*(values.tolist() for values in frames.values()), part.notes(), ends, strict=True)
    for index, time_s, end_s, unix_us, offset_x, offset_y, notes, end in rows:
        tracks: Any = StoredTracks(columns, own := slice(start, end))
        captured = _EPOCH + unix_us * _MICROSECOND if unix_us else None
        scene = Scene(
            time_s, size, tracks, (), conditions=conditions, end_s=end_s, captured=captured,
            offset=(offset_x, offset_y),
        )  # fmt: skip
        scene.objects = objects[own]
        if notes:
            vars(scene).update(_restored(json.loads(notes)))
            conditions = scene.conditions
        yield index, scene
        start = end


def _restored(notes: dict[str, Any]) -> dict[str, Any]:
    if "conditions" in notes:
        notes["conditions"] = Conditions(*notes["conditions"])
    if "ended" in notes:
        notes["ended"] = [
            EndedTrack(track_id, label, tuple(box), *rest) for track_id, label, box, *rest in notes["ended"]
        ]
    if "unseen_starts" in notes:
        notes["unseen_starts"] = {int(key): point for key, point in notes["unseen_starts"].items()}
    return notes
