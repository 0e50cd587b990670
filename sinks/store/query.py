"""Finding events in the store, a page at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sinks.store.database import Store

_PAGE = 2000
_FEW = 10_000
"""Events that are quicker to read than to narrow down by time."""


@dataclass(frozen=True)
class Filter:
    """An event must match one value of each field that has any."""

    sources: Sequence[str] = ()
    types: Sequence[str] = ()
    labels: Sequence[str] = ()
    rules: Sequence[str] = ()
    since: str | None = None
    until: str | None = None
    """Timestamps, `until` excluded. An event whose time is unknown matches neither."""
    set_aside: bool = False


def matching(store: Store, wanted: Filter, after: int, up_to: int) -> Iterator[list[str]]:
    """Pages of JSON, oldest first. No transaction spans two, so a slow reader holds up nobody."""
    after, up_to = _narrowed(store, wanted, after, up_to)
    while page := _page(store, wanted, after, up_to, "ASC", _PAGE):
        yield [body for _, body in page]
        after = page[-1][0]


def before_last(store: Store, wanted: Filter, count: int, up_to: int) -> int:
    """The position after which the last `count` matches lie."""
    if count == 0:
        return up_to
    for after in (up_to - _FEW, 0):
        if page := _page(store, wanted, *_narrowed(store, wanted, after, up_to), "DESC", 1, skip=count - 1):
            return page[0][0] - 1
    return 0


def _narrowed(store: Store, wanted: Filter, after: int, up_to: int) -> tuple[int, int]:
    """Positions around every event in the time range. Times are not in order: files come in any order."""
    if not (wanted.since or wanted.until) or up_to - after <= _FEW:
        return after, up_to
    query = "SELECT min(+position), max(+position) FROM events WHERE time >= ? AND time < ?"
    [(first, last)] = store.rows(query, _times(wanted))
    return (max(after, first - 1), min(last, up_to)) if first else (0, 0)


def _page(
    store: Store, wanted: Filter, after: int, up_to: int, order: str, limit: int, skip: int = 0
) -> list[tuple[int, str]]:
    # A plus keeps a column's index out of the plan. Only the first test may use one, which lists events
    # in order; with another, every page would sort all the matches.
    tests: list[str] = []
    values: list[object] = []
    columns = {"source": wanted.sources, "type": wanted.types, "label": wanted.labels, "rule": wanted.rules}
    for column, names in columns.items():
        if names:
            tests.append(f"{'+' * bool(tests)}{column} IN ({', '.join('?' * len(names))})")
            values += names
    if wanted.since or wanted.until:
        tests.append("+time >= ? AND +time < ?")
        values += _times(wanted)
    if wanted.set_aside:
        tests.append("+position IN (SELECT position FROM set_aside)")
    where = " AND ".join([*tests, "position > ? AND position <= ?"])
    query = f"SELECT position, body FROM events WHERE {where} ORDER BY position {order} LIMIT ? OFFSET ?"
    return store.rows(query, [*values, after, up_to, limit, skip])


def _times(wanted: Filter) -> list[str]:
    return [wanted.since or "", wanted.until or "~"]
