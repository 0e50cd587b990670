"""Counts over time, by line, direction and class."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import pairwise
from typing import Any

import numpy as np
from markupsafe import Markup

from sinks.charts import Axis, bar_chart, colours_for
from sinks.charts.style import GREY
from sinks.markup import joined, tag
from sinks.report.crossings import Lane, Line
from sinks.report.places import Place
from sinks.report.survey import Section, Survey
from sinks.report.tables import download, note, table

_MOST_CLASSES = 6
_MOST_CHARTED = 48
_OTHER = "other classes"
_CSV_ROWS = 12_000
_CSV_HEADS = (
    "source", "line", "direction", "class", "start", "end", "zone", "start_s", "end_s", "count", "seen_s",
)  # fmt: skip
_TYPICAL_DAY_FROM_S = 3 * 86_400


def counts(survey: Survey) -> Section | None:
    if not (lines := survey.crossings.lines):
        return None
    labels: Counter[str] = Counter()
    for line in lines:
        for lane in line.lanes:
            labels[lane.label] += len(lane.at)
    colours = colours_for(label for label, _ in labels.most_common(_MOST_CLASSES))
    colours |= {_OTHER: GREY} if len(labels) > _MOST_CLASSES else {}

    ways = [(line, way, lanes) for line in lines for way, lanes in line.directions.items()]
    totals = []
    for line, way, lanes in ways:
        by_class = {label: len(at) for label, at in _by_class(lanes, colours).items()}
        totals.append([line.place.title, line.name, way, sum(by_class.values())])
        totals[-1] += [by_class.get(label, 0) for label in colours]
    heads = ["Source", "Line", "Direction", "Total", *colours]
    busiest = set(sorted(lines, key=lambda line: -line.total)[:_MOST_CHARTED])
    charts = [
        survey.charts.admit(_charts(survey, line, colours))
        for line in lines
        if line in busiest and line.total
    ]
    left_out = sum(bool(line.total) for line in lines) - sum(map(bool, charts))
    body = [
        table(heads, totals, texts=3, alone=survey.alone),
        download(survey.downloads, "count-totals", heads, totals),
        download(survey.downloads, "counts-over-time", _CSV_HEADS, _intervals(survey, lines)),
        charts,
        note(f"{left_out:,} more lines have no chart here. Report on fewer sources for them.")
        if left_out
        else None,
    ]
    return Section("Counts", body, [(f"{labels.total():,}", "crossings counted")])


def _by_class(lanes: Sequence[Lane], shown: Mapping[str, str] | None = None) -> dict[str, np.ndarray]:
    found: dict[str, list[np.ndarray]] = {label: [] for label in shown or ()}
    for lane in lanes:
        found.setdefault(lane.label if shown is None or lane.label in shown else _OTHER, []).append(lane.at)
    return {label: np.concatenate(arrays) for label, arrays in found.items() if arrays}


def _binned(at: np.ndarray, axis: Axis) -> np.ndarray:
    """The last bin takes what happened as the footage ended."""
    return np.bincount(np.searchsorted(axis.edges[1:-1], at, side="right"), minlength=len(axis.names))


def _seen_s(place: Place, axis: Axis) -> np.ndarray:
    if not place.seen:
        return np.zeros(len(axis.names))
    pairs = np.array(place.seen)
    so_far = np.diff(pairs).cumsum()
    return np.diff(
        np.interp(axis.edges, pairs.ravel(), np.column_stack([np.r_[0, so_far[:-1]], so_far]).ravel())
    )


def _charts(survey: Survey, line: Line, colours: Mapping[str, str]) -> Markup:
    place, axis = line.place, line.place.axis
    series = {
        way: {label: _binned(at, axis).tolist() for label, at in _by_class(lanes, colours).items()}
        for way, lanes in line.directions.items()
    }
    sums = {way: np.sum(list(classes.values()), axis=0) for way, classes in series.items() if classes}
    most = max(int(totals.max()) for totals in sums.values())
    parts: list[Markup | None] = []
    for way, classes in series.items():
        if not classes:
            parts.append(tag("h4", f"{way}: 0"))
            continue
        peak = f"busiest {axis.names[sums[way].argmax()]}, with {sums[way].max():,}"
        title = f"Crossings of {line.name}, {way}, each {axis.step}"
        chart = bar_chart(classes, axis, title, colours, place.unseen, 120, most)
        parts.append(
            tag("div", tag("h4", f"{way}: {sums[way].sum():,} ", tag("small", peak)), chart, class_="whole")
        )
    if place.timed and place.extent[1] - place.extent[0] >= _TYPICAL_DAY_FROM_S:
        parts.append(_typical_day(survey, line))
    heading = tag("h3", f"{place.title}: {line.name} ", tag("small", f"each {axis.step}{place.axis_note}"))
    return joined(heading, parts)


def _typical_day(survey: Survey, line: Line) -> Markup | None:
    """Only hours that were seen almost whole count, so that an outage does not look like a quiet road."""
    span_s = line.place.extent[1] - line.place.extent[0]
    axis = line.place.axis_with(min(int(span_s / 3600) + 1, 24 * 400))
    if axis.step != "hour" or not (whole := _seen_s(line.place, axis) >= 0.9 * 3600).any():
        return None
    hours = np.array([datetime.fromtimestamp(edge, survey.zone).hour for edge in axis.edges[:-1]])[whole]
    days = np.maximum(np.bincount(hours, minlength=24), 1)
    series = {
        way: (
            np.bincount(hours, _binned(np.concatenate([lane.at for lane in lanes]), axis)[whole], 24) / days
        ).tolist()
        for way, lanes in line.directions.items()
        if lanes
    }
    names = [f"{hour:02}:00" for hour in range(25)]
    day = Axis(range(25), names[:-1], [(hour, names[hour]) for hour in range(0, 25, 3)])
    unseen = [(hour, hour + 1) for hour in range(24) if hour not in hours]
    colours = dict(zip(series, ("#33475b", "#8fa3b8", GREY), strict=False)) if len(series) < 4 else None
    chart = bar_chart(series, day, f"Mean crossings of {line.name} in each hour", colours, unseen, 120)
    heading = tag("h4", "A typical day ", tag("small", "mean of the hours that were seen whole"))
    return tag("div", heading, chart, class_="whole")


def _intervals(survey: Survey, lines: Sequence[Line]) -> Iterator[list[Any]]:
    """Finer than the charts. Every interval has a row, with zeros and how much of it could be seen."""
    classes = {(line, way): _by_class(lanes) for line in lines for way, lanes in line.directions.items()}
    most_bins = max(_CSV_ROWS // sum(len(found) or 1 for found in classes.values()), 4)
    bins = {}
    for (line, way), found in classes.items():
        if (place := line.place) not in bins:
            span_s = place.extent[1] - place.extent[0]
            finest_s = 900 if span_s > 6 * 3600 else 60  # Road authorities count by the quarter hour.
            axis = place.axis_with(min(most_bins, max(int(span_s / finest_s) + 1, 24)))
            times = [
                [survey.cell_time(start), survey.cell_time(end), survey.utc_offset(start), None, None]
                if place.timed
                else [None, None, None, round(start), round(end)]
                for start, end in pairwise(axis.edges)
            ]
            bins[place] = axis, times, _seen_s(place, axis).round(1).tolist()
        axis, times, seen_s = bins[place]
        for label, at in (found or {"": np.zeros(0)}).items():
            for time, count, seen in zip(times, _binned(at, axis).tolist(), seen_s, strict=True):
                yield [place.title, line.name, way, label, *time, count, seen]
