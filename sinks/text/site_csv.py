"""`machines.csv` and `visits.csv`: the store's `daily` and `visit` events as tables for a site manager."""

import codecs
import csv
import io
import json
import logging
import time
from collections.abc import Callable, Iterable
from typing import Any

from sinks.errors import writing
from sinks.event import Event
from sinks.store import Store
from sinks.store.query import Filter, matching
from sinks.text.event_csv import safe_cell

log = logging.getLogger(__name__)

MACHINES_NAME, VISITS_NAME = "machines.csv", "visits.csv"
_STATES = ("working", "travelling", "idle", "unobserved")
_MACHINE_COLUMNS = (
    "day", "source", "machine", "id", "arrival", "departure", *(f"{state}_h" for state in _STATES),
    "utilisation", "visits", "status", *(f"{state}_s" for state in _STATES),
)  # fmt: skip
_VISIT_COLUMNS = (
    "day", "source", "zone", "machine", "id", "arrival", "departure", "duration_min", "unobserved_min",
    "note",
)  # fmt: skip
_REST = 50
"""A table is rewritten whole, so between writes it rests for this many times as long as the last took."""
_RETRY_S = 60.0

Row = tuple[tuple[Any, ...], dict[str, Any]]
"""A key to sort by, and the cells. A later row replaces one with the same key."""


class SiteCsv:
    """Each file is made by its first event, and is written again from the store by every run."""

    def __init__(self, store: Store) -> None:
        self._tables = [
            _Table(store, MACHINES_NAME, "daily", _MACHINE_COLUMNS, _machine_row),
            _Table(store, VISITS_NAME, "visit", _VISIT_COLUMNS, _visit_row),
        ]

    def follow(self, committed: Iterable[Event]) -> None:
        kinds = {event.type for event in committed}
        for table in self._tables:
            table.behind |= table.kind in kinds
            if time.monotonic() >= table.rested_at:
                table.catch_up()

    def close(self) -> None:
        for table in self._tables:
            table.catch_up()


class _Table:
    def __init__(
        self,
        store: Store,
        name: str,
        kind: str,
        columns: tuple[str, ...],
        row: Callable[[dict[str, Any]], Row],
    ) -> None:
        self.kind = kind
        self.behind = bool(store.value("SELECT 1 FROM events WHERE type = ? LIMIT 1", (kind,)))
        self.rested_at = 0.0
        self._store = store
        self._path = store.path.with_name(name)
        self._columns = columns
        self._row = row
        self._lines: dict[tuple[Any, ...], bytes] = {}
        self._position = 0

    def catch_up(self) -> None:
        if not self.behind:
            return
        began_at, end = time.monotonic(), self._store.last_position()
        for bodies in matching(self._store, Filter(types=[self.kind]), self._position, end):
            for event in map(json.loads, bodies):
                if "unobserved_s" in event["data"]:  # A user's rule may have chosen the same type.
                    key, cells = self._row(event)
                    self._lines[key] = _line(map(cells.get, self._columns))
        self._position = end
        with writing(self._path):
            try:
                self._write()
                self.behind, self.rested_at = False, began_at + _REST * (time.monotonic() - began_at)
            except (PermissionError, FileExistsError) as error:  # Excel's lock must not stop a camera.
                log.warning(
                    "%s is not up to date: %s. It will catch up once it can.", self._path, error.strerror
                )
                self.rested_at = began_at + _RETRY_S

    def _write(self) -> None:
        if not self._lines:
            return
        header = codecs.BOM_UTF8 + _line(self._columns)  # The mark is for Excel.
        if self._path.exists():
            with self._path.open("rb") as file:
                if file.read(len(header)) not in (header, b""):
                    raise FileExistsError(0, "it holds another table, or was edited. Move it away")
        partial = self._path.with_name(f".{self._path.name}.partial")
        partial.write_bytes(header + b"".join(self._lines[key] for key in sorted(self._lines)))
        partial.replace(self._path)


def _machine_row(event: dict[str, Any]) -> Row:
    data = event["data"]
    hours = {f"{state}_h": round(data[f"{state}_s"] / 3600, 3) for state in _STATES}
    return (data["day"] or "", event["source"], event["track_id"]), data | hours | _who_and_when(event)


def _visit_row(event: dict[str, Any]) -> Row:
    data = event["data"]
    minutes = {f"{key}_min": round(data[f"{key}_s"] / 60, 2) for key in ("duration", "unobserved")}
    note = ", ".join(mark for mark in ("continued", "interrupted") if data.get(mark))
    key = data["day"] or "", event["source"], data["arrival_s"], event["rule"] or "", event["track_id"]
    return key, data | minutes | {"zone": event["rule"], "note": note} | _who_and_when(event)


def _who_and_when(event: dict[str, Any]) -> dict[str, Any]:
    """Times are those of the site's clock, or from the start of footage that has none."""
    cells = {"source": event["source"], "machine": event["label"], "id": event["track_id"]}
    for key in ("arrival", "departure"):
        local, seconds = event["data"][key], event["data"][f"{key}_s"]
        if local:
            cells[key] = local[:19].replace("T", " ")
        elif seconds is not None:
            minutes, seconds = divmod(round(seconds), 60)
            cells[key] = f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return cells


def _line(cells: Iterable[Any]) -> bytes:
    csv.writer(text := io.StringIO()).writerow(map(safe_cell, cells))
    return text.getvalue().encode()
