"""`traffic.csv`: the store's `traffic` events as a table, which catches up with the store after any crash."""

import codecs
import csv
import io
import json
import logging
import mmap
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from sinks.errors import writing
from sinks.store import Store
from sinks.store.query import Filter, matching
from sinks.text.event_csv import safe_cell

log = logging.getLogger(__name__)

TRAFFIC_NAME = "traffic.csv"
_COLUMNS = (
    "source", "line", "direction", "class", "start", "end", "start_s", "end_s", "count", "flow_per_h",
    "occupancy", "direction_occupancy", "mean_speed_kmh", "could_see", "observed_s", "blind_s", "offline_s",
    "visibility", "visibility_score", "camera_moved", "id",
)  # fmt: skip
_HEADER = codecs.BOM_UTF8 + ",".join(_COLUMNS).encode()
_ROW_END = re.compile(rb",([0-9a-f-]{36})\r?\n")
_GAP_END = re.compile(rb",False,,,[\d.]+,,,,\r\n")
_SHORTEST_GAP_S = 2.0


class TrafficCsv:
    """The file is made by the first `traffic` event. Deleting it has it written again from the store."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._path = store.path.with_name(TRAFFIC_NAME)
        self._ends: dict[tuple[str, str, str], str | None] = {}
        self._position = 0
        self._written: int | None = None
        """The file's size as we left it."""
        self.catch_up()

    def catch_up(self) -> None:
        if not self._store.value("SELECT 1 FROM events WHERE type = 'traffic' LIMIT 1"):
            return
        with writing(self._path):
            try:
                self._append()
            except (PermissionError, FileExistsError) as error:  # Excel's lock must not stop a camera.
                log.warning(
                    "%s is not up to date: %s. It will catch up once it can.", self._path, error.strerror
                )

    def _append(self) -> None:
        with self._path.open("a+b") as file:
            if file.tell() != self._written:
                last_id = _mend(file)
                self._position, self._ends = (last_id and self._store.position_of(last_id)) or 0, {}
            end = self._store.last_position()
            for bodies in matching(self._store, Filter(types=["traffic"]), self._position, end):
                table = csv.DictWriter(text := io.StringIO(), _COLUMNS, extrasaction="ignore")
                if not file.tell():
                    file.write(codecs.BOM_UTF8)  # For Excel.
                    table.writeheader()
                for event in map(json.loads, bodies):
                    table.writerows(
                        {key: safe_cell(value) for key, value in row.items()} for row in self._rows(event)
                    )
                file.write(text.getvalue().encode())
            self._position, self._written = end, file.tell()

    def _rows(self, event: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """The event's own, after one for any time before it in which Scenewatch was not running."""
        data = event["data"]
        place = {"source": event["source"], "line": event["rule"], "direction": data.get("direction")}
        key = event["source"], event["rule"], place["direction"]
        if start := data.get("start"):
            before = self._ends[key] if key in self._ends else self._end_before(event)
            gap_s = (datetime.fromisoformat(start) - datetime.fromisoformat(before or start)).total_seconds()
            if gap_s > _SHORTEST_GAP_S:
                yield place | {"start": before, "end": start, "could_see": False, "offline_s": gap_s}
            self._ends[key] = data.get("end")
        yield data | place | {"class": event["label"], "id": event["id"]}

    def _end_before(self, event: dict[str, Any]) -> str | None:
        if not self._position:
            return None
        return self._store.value(
            "SELECT json_extract(body, '$.data.end') FROM events WHERE type = 'traffic' AND position <= ? "
            "AND source = ? AND rule = ? AND json_extract(body, '$.data.direction') = ? "
            "ORDER BY position DESC LIMIT 1",
            (self._position, event["source"], event["rule"], event["data"].get("direction")),
        )


def _mend(file: io.BufferedRandom) -> str | None:
    """Cut off what a crash left of the last event's rows, and return the id of the last whole one.

    Rows that a person has added stay.
    """
    if not (size := file.tell()):
        return None
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        heads = data.readline().rstrip(b"\r\n")
        if not (_HEADER.startswith(heads) or heads == _HEADER.removeprefix(codecs.BOM_UTF8)):
            raise FileExistsError(0, "it holds another table, or was edited. Move it away")
        kept = end = data.rfind(b"\n", 0) + 1
        row = None
        while end and not (row := _ROW_END.search(data[max(0, end - 39) : end])):
            start = data.rfind(b"\n", 0, end - 1) + 1
            if kept == end and (_GAP_END.search(data[start:end]) or not start):
                kept = start
            end = start
    if kept < size:
        file.truncate(kept)
        file.seek(kept)
    return row[1].decode() if row else None
