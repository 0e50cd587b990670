"""When each source had footage, and how well it saw. Worked out from its `visibility` and `camera` events."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from sinks.report.scope import UNIX_TIME, Scope, text
from sinks.store import Store

BLIND = frozenset({"severe", "offline", "frozen", "dark", "blocked", "blurred"})
_LEAST_BREAK_S = 5.0
_DRIFT = 0.001


class Stretch(NamedTuple):
    media_s: float
    unix: float | None
    length_s: float
    state: str
    """A band of visibility, or a fault."""
    reason: str | None = None


class _Change(NamedTuple):
    media_s: float
    unix: float | None
    type: str
    state: str | None
    reason: str | None


@dataclass(eq=False)
class Source:
    name: str
    record: dict[str, Any]
    timed: bool = False
    stretches: list[Stretch] = field(default_factory=list)
    """Within the report's range."""
    moved: bool = False

    @property
    def is_camera(self) -> bool:
        return bool(self.record.get("camera"))

    @property
    def footage_s(self) -> float:
        return sum(stretch.length_s for stretch in self.stretches if stretch.state != "offline")

    @property
    def window(self) -> tuple[float, float]:
        """The seconds of footage that the report covers."""
        if not self.stretches:
            return 0.0, 0.0
        return self.stretches[0].media_s, self.stretches[-1].media_s + self.stretches[-1].length_s

    def unix_at(self, media_s: float) -> float | None:
        seen = [each for each in self.stretches if each.unix is not None and each.state != "offline"]
        near = next((each for each in reversed(seen) if each.media_s <= media_s), seen[0] if seen else None)
        return None if near is None or near.unix is None else near.unix + media_s - near.media_s


def read_sources(store: Store, scope: Scope) -> dict[str, Source]:
    """Every source that the scope names, also those with no footage in its range."""
    records = {record["name"]: record for record in store.records(scope.sources)}
    name = ""  # Events of a source that has no record must not go uncounted.
    while (name := store.value("SELECT min(source) FROM events WHERE source > ?", (name,))) is not None:
        records.setdefault(name, {})
    where, values = scope.where(ranged=False)
    rows = store.rows(
        f"SELECT source, coalesce(media_s, 0), {UNIX_TIME}, type, "
        f"coalesce({text('band')}, {text('state')}), {text('reason')} FROM events "
        f"WHERE type IN ('visibility', 'camera') AND {where} ORDER BY +source, position",
        values,
    )
    changes = {name: [_Change(*row[1:]) for row in own] for name, own in groupby(rows, lambda row: row[0])}
    latest = store.value(f"SELECT {UNIX_TIME} FROM (SELECT max(time) AS time FROM events)")
    sources = {}
    for name in sorted(records.keys() & scope.sources if scope.sources else records):
        source = sources[name] = Source(name, records[name])
        if ends := _ends(store, name):
            own = changes.get(name, [])
            source.timed = ends[1].unix is not None or any(change.unix is not None for change in own)
            whole = _stretches(source, [ends[0], *own, ends[1]], latest)
            source.stretches = [part for stretch in whole if (part := _within(stretch, scope))]
            source.moved = any(each.state == "moved" and each.media_s < source.window[1] for each in own)
    return sources


def _ends(store: Store, source: str) -> list[_Change]:
    query = f"SELECT coalesce(media_s, 0), {UNIX_TIME} FROM events WHERE source = ? ORDER BY position"
    rows = [row for order in ("ASC", "DESC") for row in store.rows(f"{query} {order} LIMIT 1", (source,))]
    return [_Change(media_s, unix, "", None, None) for media_s, unix in rows]


def _stretches(source: Source, changes: Sequence[_Change], latest: float | None) -> Iterator[Stretch]:
    last, sight = changes[-1], source.record.get("sight", {})
    rest_s = max(source.record.get("duration_s", 0) - last.media_s, 0)
    changes = [*changes, _Change(last.media_s + rest_s, last.unix and last.unix + rest_s, "", None, None)]
    # Retention may have deleted the event that began the present band.
    known = any(change.type == "visibility" for change in changes)
    band, health, reason = "unknown" if known else sight.get("band", "unknown"), "online", None
    growing: Stretch | None = None
    for change, following in pairwise(changes):
        if change.type == "visibility":
            band = change.state or band
        elif change.type == "camera":
            health, reason = change.state or health, change.reason
        state, length_s = health if health in BLIND else band, following.media_s - change.media_s
        if change.unix is not None and following.unix is not None:
            passed_s = following.unix - change.unix
            if state == "offline" and following is changes[-1] and source.is_camera:
                length_s = max(passed_s, (latest or 0) - change.unix)
            # Footage time stands still while Scenewatch is stopped, and the clock does not.
            elif state == "offline" or passed_s - length_s < _LEAST_BREAK_S + _DRIFT * length_s:
                length_s = passed_s
        if length_s <= 0 or (source.timed and change.unix is None):
            continue
        if growing and growing.state == state and _leads_to(growing, change):
            growing = growing._replace(length_s=growing.length_s + length_s)
            continue
        if growing:
            yield growing
        growing = Stretch(change.media_s, change.unix, length_s, state, reason if state == health else None)
    if growing:
        yield growing


def _leads_to(stretch: Stretch, change: _Change) -> bool:
    if stretch.unix is None or change.unix is None:
        return True
    return abs(stretch.unix + stretch.length_s - change.unix) < 0.01


def _within(stretch: Stretch, scope: Scope) -> Stretch | None:
    start = stretch.unix if scope.by_clock else stretch.media_s
    if start is None:
        return None
    skipped_s = max(scope.since - start, 0)
    length_s = min(stretch.length_s, scope.until - start) - skipped_s
    if length_s <= 0:
        return None
    unix = stretch.unix and stretch.unix + skipped_s
    return stretch._replace(media_s=stretch.media_s + skipped_s, unix=unix, length_s=length_s)
