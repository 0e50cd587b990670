"""Events as CSV that spreadsheets open as data, never as formulas."""

import csv
import json
import re
from collections.abc import Iterable
from typing import Any, TextIO

_FIELDS = ("id", "type", "source", "time", "media_s", "frame", "rule", "track_id", "label")
_BOX = ("left", "top", "right", "bottom")
_DATA_KEYS = ("direction", "state", "duration_s")
"""Those that people sort and pivot by. The last column holds all of `data`."""
_FORMULA_START = re.compile(r"(?:^|[;\t\r\n])(?=[\s\"]*[=+@-])")
"""Also after a semicolon, tab or line break, where some spreadsheets start a new cell."""
_as_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


class EventCsv:
    def __init__(self, file: TextIO) -> None:
        self._writer = csv.writer(file)
        self._writer.writerow([*_FIELDS, *_BOX, *_DATA_KEYS, "data"])

    def write(self, bodies: Iterable[str]) -> None:
        for event in map(json.loads, bodies):
            data = event["data"]
            row = [*map(event.get, _FIELDS), *(event["box"] or [None] * 4), *map(data.get, _DATA_KEYS), data]
            self._writer.writerow(map(safe_cell, row))


def safe_cell(value: Any) -> Any:
    if isinstance(value, (dict, list)):
        value = _as_json(value)
    # A search is far quicker than a `sub` that finds nothing.
    if isinstance(value, str) and _FORMULA_START.search(value):
        return _FORMULA_START.sub(r"\g<0>'", value)
    return value
