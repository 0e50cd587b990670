"""Review's charts of whatever the filter matches, drawn as the report draws its own."""

from collections.abc import Callable, Iterator, Mapping
from datetime import datetime, tzinfo

from markupsafe import Markup

from sinks.charts import Axis, bar_chart, clock_axis, footage_axis
from sinks.markup import joined, tag
from sinks.store import Store
from sinks.store.browse import Kind, counts_over_footage, counts_over_time, time_span
from sinks.store.query import Filter

_MOST_SERIES = 8
_BOOKKEEPING = ("track", "traffic", "machine_time", "daily")
_Counts = Mapping[Kind, list[int]]


def charts(store: Store, wanted: Filter, zone: tzinfo, footage_s: float) -> Markup:
    """`footage_s` is the length of the longest file, for events that have no time."""
    parts: list[Markup] = []
    if span := time_span(store, wanted.sources[0] if len(wanted.sources) == 1 else None):
        since, until = (
            datetime.fromisoformat(end).timestamp() if end else None for end in (wanted.since, wanted.until)
        )
        start, end = max(span[0], since or span[0]), min(span[1], until or span[1]) + 0.001
        if start < end:
            axis = clock_axis(start, end, zone)
            parts += _drawn(counts_over_time(store, wanted, axis.edges), axis, f"per {axis.step}", wanted)
    if footage_s and not (wanted.since or wanted.until):
        axis = footage_axis(0, footage_s)
        parts += _drawn(
            counts_over_footage(store, wanted, axis.edges), axis, f"per {axis.step} of footage", wanted
        )
    return joined(parts)


def _drawn(counts: _Counts, axis: Axis, each: str, wanted: Filter) -> Iterator[Markup]:
    def chart(title: str, chosen: _Counts, named: Callable[[Kind], str]) -> Markup:
        total = sum(map(sum, chosen.values()))
        heading = tag("h3", title, " ", tag("small", f"{each}, {total:,} in all"))
        return tag("section", heading, bar_chart(_series(chosen, named), axis, title, height=110))

    crossings = {kind: bins for kind, bins in counts.items() if kind.type == "crossing"}
    others = {kind: bins for kind, bins in counts.items() if kind.type != "crossing"}
    if not wanted.types and (
        crossings or any(kind.type not in _BOOKKEEPING and kind.label for kind in others)
    ):
        others = {kind: bins for kind, bins in others.items() if kind.type not in _BOOKKEEPING}
    if crossings:
        yield chart("Crossings by line", crossings, lambda kind: f"{kind.rule}, {kind.direction}")
        yield chart("Crossings by class", crossings, lambda kind: kind.label or "none")
    if others:
        yield chart(
            "Other events" if crossings else "Events by type",
            others,
            lambda kind: kind.type.replace("_", " "),
        )
    if not crossings and (labelled := {kind: bins for kind, bins in others.items() if kind.label}):
        yield chart("Events by class", labelled, lambda kind: kind.label or "")


def _series(counts: _Counts, named: Callable[[Kind], str]) -> dict[str, list[int]]:
    """The largest first, and the smallest together."""
    groups: dict[str, list[list[int]]] = {}
    for kind, bins in counts.items():
        groups.setdefault(named(kind), []).append(bins)
    ranked = sorted(groups.items(), key=lambda group: -sum(map(sum, group[1])))
    if len(ranked) > _MOST_SERIES:
        rest = [bins for _, rows in ranked[_MOST_SERIES - 1 :] for bins in rows]
        ranked[_MOST_SERIES - 1 :] = [("all others", rest)]
    return {name: [sum(column) for column in zip(*rows, strict=True)] for name, rows in ranked}
