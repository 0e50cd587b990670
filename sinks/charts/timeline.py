"""Rows of coloured states along an axis. Its size is bounded, however many changes there are."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup

from sinks.charts.axis import Axis
from sinks.charts.style import GREY, legend
from sinks.markup import tag

_CELLS = 1000
_ROW, _BAR = 40, 16


class Span(NamedTuple):
    start: float
    end: float
    state: str


def timeline(
    rows: Sequence[tuple[str, Iterable[Span]]], axis: Axis, title: str, colours: Mapping[str, str]
) -> Markup:
    """Where states share a thousandth of the width, the longest is shown."""
    parts, shown = [], set[str]()
    for index, (name, spans) in enumerate(rows):
        y = index * _ROW + 19
        paths: dict[str, list[str]] = {}
        for first, length, state in _runs(spans, axis):
            paths.setdefault(state, []).append(f"M{first} 0h{length}v1h-{length}z")
        shown |= paths.keys()
        bars = (
            tag("path", tag("title", state), d="".join(path), fill=colours.get(state, GREY))
            for state, path in paths.items()
        )
        box = {"viewBox": f"0 0 {_CELLS} 1", "preserveAspectRatio": "none", "shape_rendering": "crispEdges"}
        parts.append(tag("text", name, x=0, y=y - 5, class_="name"))
        parts.append(tag("rect", y=y, width="100%", height=_BAR, class_="track"))
        parts.append(tag("svg", bars, y=y, width="100%", height=_BAR, **box))
    base = len(rows) * _ROW
    drawing = tag("svg", parts, axis.drawn(base), height=base + 22, role="img", aria_label=title)
    key = {state: colours.get(state, GREY) for state in (*colours, *sorted(shown)) if state in shown}
    return tag("div", drawing, legend(key), class_="chart")


def _runs(spans: Iterable[Span], axis: Axis) -> Iterator[tuple[int, int, str]]:
    """The first cell, length and state of each stretch to draw."""
    cells: list[str | None] = [None] * _CELLS
    shared: dict[int, Counter[str]] = {}
    origin, scale = axis.edges[0], _CELLS / (axis.edges[-1] - axis.edges[0])
    for start, end, state in spans:
        left, right = max((start - origin) * scale, 0.0), min((end - origin) * scale, _CELLS - 1e-6)
        if right > left:
            first, last = int(left), int(right)
            cells[first + 1 : last] = [state] * (last - first - 1)
            for cell in {first, last}:
                if cell not in shared:
                    shared[cell] = Counter()
                shared[cell][state] += min(right, cell + 1) - max(left, cell)  # type: ignore[assignment]
    for cell, shares in shared.items():
        cells[cell] = shares.most_common(1)[0][0]
    first = 0
    for found, group in groupby(cells):
        length = len(list(group))
        if found is not None:
            yield first, length, found
        first += length
