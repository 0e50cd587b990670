"""Every crossing in a report's scope, as arrays. Counts, speeds and slit-scans all read them."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from sinks.report.places import Place
from sinks.report.scope import Scope
from sinks.store import Store


class Lane(NamedTuple):
    """One source's crossings of one line, in one direction and of one class."""

    source: str
    direction: str
    label: str
    at: np.ndarray
    """On the axis of the source's place."""
    crossed_s: np.ndarray
    speeds: np.ndarray
    """Of those that have one."""
    positions: np.ndarray


class Line:
    def __init__(self, place: Place, name: str) -> None:
        self.place = place
        self.name = name
        self.directions: dict[str, list[Lane]] = {}

    @property
    def lanes(self) -> list[Lane]:
        return [lane for lanes in self.directions.values() for lane in lanes]

    @property
    def total(self) -> int:
        return sum(len(lane.at) for lane in self.lanes)


class Crossings:
    def __init__(self, store: Store, scope: Scope, place_of: Mapping[str, Place]) -> None:
        lines: dict[tuple[Place, str], Line] = {}

        def lanes_of(place: Place, line: str, direction: str) -> list[Lane]:
            if (place, line) not in lines:
                lines[place, line] = Line(place, line)
            return lines[place, line].directions.setdefault(direction, [])

        for place in dict.fromkeys(place_of.values()):  # A line that nothing crossed is a finding too.
            for each in place.sources:
                for line, directions in each.record.get("tally", {}).get("counts", {}).items():
                    for direction in directions:
                        lanes_of(place, line, direction)
        for source, line, direction, label, *columns in _read(store, scope):
            if source in place_of:
                place = place_of[source]
                positions, at, crossed, speeds = (np.fromstring(text or "", sep=",") for text in columns)
                at = at / 1000 + (0 if place.timed else place.offset(source))
                lane = Lane(source, direction, label, at, crossed / 1000, speeds, positions)
                lanes_of(place, line, direction).append(lane)
        self.lines = list(lines.values())


def _read(store: Store, scope: Scope) -> list[Any]:
    """Each lane's numbers come as text, which is far quicker than a row for each crossing."""
    tests, _ = Scope(sources=scope.sources).where()
    limits = {
        "since": scope.since * 1000,
        "until": scope.until * 1000,
        "sources": json.dumps(list(scope.sources)),
    }
    column = "unix_ms" if scope.by_clock else "media_ms"
    return store.rows(
        "SELECT source, line, direction, label, group_concat(position), "
        "group_concat(ifnull(unix_ms, media_ms)), group_concat(crossed_ms), group_concat(speed_kmh) "
        f"FROM crossings WHERE {column} >= :since AND {column} < :until AND {tests} "
        "GROUP BY source, line, direction, label",
        limits,
    )
