"""Pages of the newest events, and counts over time. Neither reads an event that its filter leaves out."""

import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any, NamedTuple

from sinks.event import timestamp
from sinks.store.database import Store
from sinks.store.query import Filter
from sinks.store.schema import DIRECTION

_OF_KIND = f"type = :type AND rule IS :rule AND label IS :label AND {DIRECTION} IS :direction"
_LAST_POSITION = 2**63 - 1


class Kind(NamedTuple):
    type: str
    rule: str | None
    label: str | None
    direction: str | None


class Page(NamedTuple):
    events: list[dict[str, Any]]
    before: int | None
    """Asks for the next page. None on the last."""


def kinds(store: Store, wanted: Filter | None = None) -> list[Kind]:
    """Those that the store has ever held, of any source and time."""
    found = map(Kind._make, store.rows("SELECT * FROM kinds ORDER BY type, rule, label, direction"))
    allowed = (wanted.types, wanted.rules, wanted.labels) if wanted else ()
    return [kind for kind in found if all(kind[i] in names for i, names in enumerate(allowed) if names)]


def newest(store: Store, wanted: Filter, limit: int = 50, before: int | None = None) -> Page:
    """By capture time. Events without one follow, the last stored first."""
    top = (wanted.until or "~", 0)
    if before is not None:
        if not (times := store.rows("SELECT time FROM events WHERE position = ?", (before,))):
            return Page([], None)  # Retention has taken it, and so the older ones too.
        top = min(top, (times[0][0] or "", before))

    best: list[tuple[str, int]] = []

    def gather(test: str, values: dict[str, Any]) -> None:
        for stretch, key in _stretches(store, wanted):
            floor = best[-1][0] if len(best) > limit else wanted.since or ""
            best.extend(
                store.rows(
                    f"SELECT coalesce(time, ''), position FROM {stretch} AND {test} "
                    "ORDER BY time DESC, position DESC LIMIT :limit",
                    key | values | {"floor": floor, "limit": limit + 1},
                )
            )
            best.sort(reverse=True)
            del best[limit + 1 :]

    if top[0]:
        gather(
            "time >= :floor AND time <= :time AND (time < :time OR +position < :position)",
            {"time": top[0], "position": top[1]},
        )
    if len(best) <= limit and not (wanted.since or wanted.until):
        gather("time IS NULL AND position < :position", {"position": _LAST_POSITION if top[0] else top[1]})

    positions = [position for _, position in best[:limit]]
    query = "SELECT body FROM json_each(?) JOIN events ON position = value ORDER BY key"
    events = [json.loads(body) for (body,) in store.rows(query, (json.dumps(positions),))]
    return Page(events, positions[-1] if positions and len(best) > limit else None)


def counts_over_time(store: Store, wanted: Filter, edges: Sequence[float]) -> dict[Kind, list[int]]:
    """The matches between each two `edges`, which are Unix times. Kinds with none are left out."""
    stamps = [timestamp(datetime.fromtimestamp(edge, UTC)) for edge in edges]
    stamps = [min(max(stamp, wanted.since or ""), wanted.until or "~") for stamp in stamps]
    spans = json.dumps(list(pairwise(stamps)))
    counts: dict[Kind, list[int]] = {}
    for stretch, key in _stretches(store, wanted):
        any_match = f"SELECT 1 FROM {stretch} AND time >= :since AND time < :until LIMIT 1"
        if store.value(any_match, key | {"since": stamps[0], "until": stamps[-1]}):
            within = "time >= json_extract(span.value, '$[0]') AND time < json_extract(span.value, '$[1]')"
            query = (
                f"SELECT key, (SELECT count(*) FROM {stretch} AND {within}) FROM json_each(:spans) AS span"
            )
            totals = counts.setdefault(_kind_of(key), [0] * (len(edges) - 1))
            for index, count in store.rows(query, key | {"spans": spans}):
                totals[index] += count
    return counts


def counts_over_footage(store: Store, wanted: Filter, edges: Sequence[float]) -> dict[Kind, list[int]]:
    """The same for the matches that have no time, between even `edges` that start at second 0."""
    counts: dict[Kind, list[int]] = {}
    for stretch, key in _stretches(store, wanted):
        query = (
            f"SELECT min(CAST(media_s / :step AS INTEGER), :last), count(*) FROM {stretch} "
            "AND time IS NULL AND media_s >= 0 GROUP BY 1"
        )
        for index, count in store.rows(query, key | {"step": float(edges[1]), "last": len(edges) - 2}):
            counts.setdefault(_kind_of(key), [0] * (len(edges) - 1))[index] += count
    return counts


def time_span(store: Store, source: str | None = None) -> tuple[float, float] | None:
    """The Unix times of the first and the last event that has one."""
    stretches = (
        list(_stretches(store, Filter(sources=[source]))) if source is not None else [("events WHERE 1", {})]
    )
    times = [
        time
        for stretch, key in stretches
        for end in ("min", "max")
        if (time := store.value(f"SELECT {end}(time) FROM {stretch} AND time > ''", key))
    ]
    if not times:
        return None
    return datetime.fromisoformat(min(times)).timestamp(), datetime.fromisoformat(max(times)).timestamp()


def _kind_of(key: dict[str, Any]) -> Kind:
    return Kind._make(key[name] for name in Kind._fields)


def _stretches(store: Store, wanted: Filter) -> Iterator[tuple[str, dict[str, Any]]]:
    """SQL and its values for each stretch of an index that holds matches, whatever their times."""
    aside = " AND +position IN (SELECT position FROM set_aside)" * wanted.set_aside
    for kind in kinds(store, wanted):
        if not wanted.sources:
            yield f"events INDEXED BY events_by_kind WHERE {_OF_KIND}{aside}", kind._asdict()
        for source in set(wanted.sources):
            yield (
                f"events INDEXED BY events_by_source_and_kind WHERE source = :source AND {_OF_KIND}{aside}",
                kind._asdict() | {"source": source},
            )
