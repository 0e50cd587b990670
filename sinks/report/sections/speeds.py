"""The speeds of the crossings that have one."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sinks.charts import bar_chart, number_axis
from sinks.markup import tag
from sinks.report.crossings import Lane
from sinks.report.survey import Section, Survey
from sinks.report.tables import download, note, table

_HEADS = ("Source", "Line", "Direction", "Class", "Measured", "Mean", "Median", "85th percentile", "Top")
_MOST_CHARTS = 12


def speeds(survey: Survey) -> Section | None:
    rows, by_class, charts, everything = [], [], list[Any](), list[np.ndarray]()
    for line in survey.crossings.lines:
        ways = {way: found for way, lanes in line.directions.items() if len(found := _measured(lanes))}
        for way, found in ways.items():
            lanes, key = line.directions[way], [line.place.title, line.name, way]
            rows.append([*key, "all", *_figures(found)])
            by_class.append(rows[-1])
            for label in sorted({lane.label for lane in lanes}):
                if len(own := _measured([lane for lane in lanes if lane.label == label])):
                    by_class.append([*key, label, *_figures(own)])
        everything += ways.values()
        if ways and len(charts) < _MOST_CHARTS:
            charts.append(_histogram(f"{line.place.title}: {line.name}", ways))
    if not rows:
        return None
    body = [
        note("In km/h, at the line. 85 of 100 vehicles were no faster than the 85th percentile."),
        table(
            [*_HEADS[:3], *_HEADS[4:]], [[*row[:3], *row[4:]] for row in rows], texts=3, alone=survey.alone
        ),
        download(survey.downloads, "speeds", _HEADS, by_class),
        tag("div", charts, class_="pair"),
    ]
    fast = np.percentile(np.concatenate(everything), 85)
    return Section("Speeds", body, [(f"{fast:.0f} km/h", "85th percentile speed")])


def _measured(lanes: Sequence[Lane]) -> np.ndarray:
    return np.concatenate([np.zeros(0), *(lane.speeds for lane in lanes)])


def _figures(found: np.ndarray) -> list[Any]:
    return [
        len(found),
        *(round(float(value), 1) for value in (found.mean(), *np.percentile(found, (50, 85, 100)))),
    ]


def _histogram(title: str, ways: dict[str, np.ndarray]) -> Any:
    """The outer bins take the few speeds that would stretch the axis."""
    low, high = np.percentile(np.concatenate(list(ways.values())), (0.1, 99.9)).tolist()
    axis = number_axis(max(low - 5, 0), max(high, 0) + 5, 30)
    series = {
        way: np.bincount(
            np.searchsorted(axis.edges[1:-1], found, "right"), minlength=len(axis.names)
        ).tolist()
        for way, found in ways.items()
    }
    heading = tag("h4", f"{title} ", tag("small", "vehicles by km/h"))
    return tag("div", heading, bar_chart(series, axis, f"Speeds at {title}", height=110), class_="whole")
