"""What each machine did and when, from its `machine_time` events."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup

from sinks.charts import Span, bar_chart, timeline
from sinks.markup import joined, tag
from sinks.report.places import Place
from sinks.report.scope import text
from sinks.report.survey import Allowance, Section, Survey
from sinks.report.tables import download, duration, note, percent, table
from sinks.store.schema import number

_COLOURS = {"working": "#12917a", "travelling": "#2563a8", "idle": "#e69f00", "unobserved": "#c9ced4"}
_MOST_ROWS = 30
_TREND_FROM_S = 2 * 86_400
_AT_ONCE = 50_000


@dataclass
class _Machine:
    label: str = ""
    seconds: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    spans: list[Span] = field(default_factory=list)

    @property
    def busy_s(self) -> float:
        return self.seconds["working"] + self.seconds["travelling"]

    @property
    def observed_s(self) -> float:
        return self.busy_s + self.seconds["idle"]

    @property
    def utilisation(self) -> float | None:
        return self.busy_s / self.observed_s if self.observed_s else None


def machines(survey: Survey) -> Section | None:
    if not (found := _read(survey)):
        return None
    ranked = sorted(found, key=lambda key: -found[key].observed_s)
    charts, allowance = [], Allowance(600_000)
    for place in survey.places:
        several = len(place.sources) > 1
        own = sorted([key for key in ranked if survey.place_of[key[0]] is place][:_MOST_ROWS])
        rows = [(f"{_name(key, found)}{f', {key[0]}' * several}", found[key].spans) for key in own]
        if rows:
            heading = tag("h3", f"{place.title} ", tag("small", place.axis_note and f"time{place.axis_note}"))
            chart = timeline(rows, place.axis, f"What the machines did at {place.title}", _COLOURS)
            charts.append(allowance.admit(joined(heading, chart, _hours(place, [found[key] for key in own]))))

    def rows_with(share: Any, length: Any) -> list[list[Any]]:
        return [
            [key[0], _name(key, found), share(each.utilisation), *(length(each.seconds[s]) for s in _COLOURS)]
            for key, each in (
                (key, found[key]) for key in (*sorted(ranked[:_MOST_ROWS]), *ranked[_MOST_ROWS:])
            )
        ]

    exact = rows_with(lambda share: share and round(share, 3), lambda seconds: round(seconds, 1))
    heads = ["source", "machine", "utilisation", *(f"{state}_s" for state in _COLOURS)]
    body = [
        note("Utilisation is the share of the observed time in which a machine was working or travelling."),
        table(
            ["Source", "Machine", "Utilisation", *map(str.title, _COLOURS)], rows_with(percent, duration), 2
        ),
        download(survey.downloads, "utilisation", heads, exact),
        charts,
        note(f"Each chart has the {_MOST_ROWS} machines seen longest.") if len(found) > _MOST_ROWS else None,
        None if all(charts) else note("A report on fewer sources has the other timelines."),
        _visits(survey),
    ]
    observed_s = sum(machine.observed_s for machine in found.values())
    busy = observed_s and percent(sum(machine.busy_s for machine in found.values()) / observed_s)
    return Section("Machines", body, [(busy, "machine utilisation")] if busy else [])


def _hours(place: Place, shown: list[_Machine]) -> Markup | None:
    """Over days, a timeline is too fine to show a trend."""
    axis = place.axis
    if place.extent[1] - place.extent[0] < _TREND_FROM_S:
        return None
    hours = {state: [0.0] * len(axis.names) for state in ("working", "travelling", "idle")}
    for start, end, state in (span for machine in shown for span in machine.spans if span.state in hours):
        for index in range(
            max(bisect(axis.edges, start) - 1, 0), min(bisect(axis.edges, end), len(axis.names))
        ):
            hours[state][index] += (min(end, axis.edges[index + 1]) - max(start, axis.edges[index])) / 3600
    chart = bar_chart(hours, axis, f"Machine hours at {place.title}", _COLOURS, place.unseen, 120)
    return tag("div", tag("h4", "Machine hours ", tag("small", f"each {axis.step}")), chart, class_="whole")


def _visits(survey: Survey) -> Markup | None:
    """A visit that a stop cut in two is one visit."""
    found: defaultdict[tuple[str, str, str], list[float]] = defaultdict(lambda: [0, 0.0])
    for source, zone, label, count, total_s in survey.sums(
        f"sum({text('continued')} IS NULL), total({number('duration_s')})", "visit"
    ):
        if count and (place := survey.place_of.get(source)):
            totals = found[place.title, zone or "whole view", label or "machine"]
            totals[:] = totals[0] + count, totals[1] + total_s
    rows: list[list[Any]] = [
        [*key, count, round(total_s / count, 1)] for key, (count, total_s) in sorted(found.items())
    ]
    if not rows:
        return None
    shown = [[*row[:-1], duration(row[-1])] for row in rows]
    return joined(
        tag("h3", "Visits"),
        table(("Source", "Zone", "Class", "Visits", "Mean stay"), shown, texts=3, alone=survey.alone),
        download(survey.downloads, "visit-totals", ("source", "zone", "class", "visits", "mean_s"), rows),
    )


def _name(key: tuple[str, int], found: dict[tuple[str, int], _Machine]) -> str:
    return f"{found[key].label} {key[1]}"


def _read(survey: Survey) -> dict[tuple[str, int], _Machine]:
    """A stretch is cut to the report's range, whenever its event was raised."""
    found: defaultdict[tuple[str, int], _Machine] = defaultdict(_Machine)
    scope = survey.scope
    for _, source, track_id, label, state, start_s, length_s, unix in _stretches(survey):
        place, start = survey.place_of.get(source), unix if scope.by_clock else start_s
        if place is None or start is None or length_s is None:
            continue
        skipped_s = max(scope.since - start, 0)
        if (length_s := min(length_s, scope.until - start) - skipped_s) > 0:
            machine, at = found[source, track_id], place.position(source, start_s, unix) + skipped_s
            machine.label = label or "machine"
            machine.seconds[state] += length_s
            machine.spans.append(Span(at, at + length_s, state))
    return dict(found)


def _stretches(survey: Survey) -> Iterator[Any]:
    where, values = survey.scope.where(ranged=False)
    query = (
        "SELECT position, source, coalesce(json_extract(body, '$.track_id'), 0), label, "
        f"coalesce({text('state')}, 'unobserved'), coalesce({number('start_s')}, 0), {number('duration_s')}, "
        f"(julianday({text('start')}) - 2440587.5) * 86400 FROM events INDEXED BY events_by_type "
        f"WHERE type = 'machine_time' AND position > :after AND {where} ORDER BY position LIMIT {_AT_ONCE}"
    )
    after = 0
    while rows := survey.store.rows(query, values | {"after": after}):
        yield from rows
        after = rows[-1][0]
