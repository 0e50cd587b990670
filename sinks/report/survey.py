"""What every section of a report starts from."""

import base64
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

from markupsafe import Markup

from sinks.charts.axis import offset_text
from sinks.history import History
from sinks.report.coverage import read_sources
from sinks.report.crossings import Crossings
from sinks.report.places import group
from sinks.report.scope import Scope
from sinks.store import Store


@dataclass
class Section:
    title: str
    body: list[Any]
    figures: list[tuple[str, str]] = field(default_factory=list)
    """Values and their names, for the top of the page."""
    cautions: list[str] = field(default_factory=list)
    """What a reader must know before trusting the figures."""


class Allowance:
    """Bytes of the page that one kind of content may take, so that the whole stays small enough to mail."""

    def __init__(self, limit: int) -> None:
        self.left = limit

    def take(self, size: int) -> bool:
        if fits := size <= self.left:
            self.left -= size
        return fits

    def admit(self, markup: Markup) -> Markup | None:
        return markup if self.take(len(markup)) else None


def address_of(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


class Survey:
    def __init__(self, store: Store, scope: Scope) -> None:
        self.store = store
        self.folder = store.path.parent
        self.scope = scope
        self.sources = read_sources(store, scope)
        self.zone = scope.zone or zone_of_run(store, scope.sources)
        self.places = group(self.sources.values(), self.zone)
        self.place_of = {source.name: place for place in self.places for source in place.sources}
        self.alone = len(self.places) == 1
        self.charts, self.downloads = Allowance(1_200_000), Allowance(2_800_000)
        self._where, self._values = scope.where()

    def rows(self, columns: str, test: str, rest: str = "", **values: Any) -> list[Any]:
        """Of the events in scope."""
        query = f"SELECT {columns} FROM events WHERE {test} AND {self._where} {rest}"
        return self.store.rows(query, self._values | values)

    def history(self, source: str) -> History:
        return History(self.folder, source)

    def sums(self, columns: str, kind: str) -> list[Any]:
        """For each source, rule and label of one type of event. The index's order spares a sort."""
        if not self.store.value("SELECT 1 FROM kinds WHERE type = ?", (kind,)):
            return []
        return self.store.rows(
            f"SELECT source, rule, label, {columns} FROM events INDEXED BY events_by_source_and_kind "
            f"WHERE +type = :type AND {self._where} GROUP BY source, type, rule, label",
            self._values | {"type": kind},
        )

    @cached_property
    def tracks(self) -> tuple[Counter[str], Counter[str]]:
        """How many there are of each source, and of each label."""
        by_source, by_label = Counter[str](), Counter[str]()
        for source, _, label, count in self.sums("count(*)", "track"):
            by_source[source] += count
            by_label[label or "unknown"] += count
        return by_source, by_label

    @cached_property
    def crossings(self) -> Crossings:
        return Crossings(self.store, self.scope, self.place_of)

    def when(self, media_s: float | None, unix: float | None) -> str:
        if unix is None:
            return offset_text(max(media_s or 0, 0))
        moment = datetime.fromtimestamp(unix, self.zone)
        return f"{moment.day} {moment:%b %Y, %H:%M:%S}"

    def cell_time(self, unix: float | None) -> str | None:
        """As spreadsheets read it."""
        return None if unix is None else f"{datetime.fromtimestamp(unix, self.zone):%Y-%m-%d %H:%M:%S}"

    def utc_offset(self, unix: float | None) -> str | None:
        return None if unix is None else f"UTC{datetime.fromtimestamp(unix).astimezone(self.zone):%z}"


def zone_of_run(store: Store, sources: Sequence[str] = ()) -> tzinfo | None:
    """The time zone that one of the first sources was given."""
    for name in sources[:10] or [name for (name,) in store.rows("SELECT name FROM sources LIMIT 10")]:
        if zone := (History(store.path.parent, name).about() or {}).get("settings", {}).get("timezone"):
            return ZoneInfo(zone)
    return None
