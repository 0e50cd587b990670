"""Stacked bars. Widths are percentages, so a chart fills any page while its text keeps its size."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from markupsafe import Markup

from sinks.charts.axis import Axis, round_step
from sinks.charts.style import colours_for, legend
from sinks.markup import tag

_TOP = 8
_UNSEEN = "#e3e6ea"


def bar_chart(
    series: Mapping[str, Sequence[float]],
    axis: Axis,
    title: str,
    colours: Mapping[str, str] | None = None,
    unseen: Sequence[tuple[float, float]] = (),
    height: int = 150,
    most: float = 0,
) -> Markup:
    """Each series has a value for each bin. `title` is for screen readers.

    `unseen` stretches are shaded, since no bar there does not mean that nothing happened.
    The scale reaches at least `most`, so that charts can share one.
    """
    colours = colours or colours_for(series)
    bins = list(zip(*series.values(), strict=True))
    highest = max(most, *map(sum, bins), 0, 1)
    step = round_step(highest / 4)
    top, base = -(-highest // step) * step, _TOP + height

    parts = []
    for start, end in unseen:
        left, right = axis.percent(start), axis.percent(end)
        if right > left:
            width = f"{right - left:.2f}%"
            parts.append(tag("rect", x=f"{left:.2f}%", width=width, y=_TOP, height=height, fill=_UNSEEN))
    key = {name: colours[name] for name in series} | ({"could not see": _UNSEEN} if parts else {})
    for value in range(0, int(top) + 1, step):
        y = base - height * value / top
        parts.append(tag("line", x1=0, x2="100%", y1=y, y2=y, class_="grid"))
        parts.append(tag("text", _short(value, top), x=-6, y=y + 4, text_anchor="end"))
    for (start, end), name, values in zip(pairwise(axis.edges), axis.names, bins, strict=False):
        left, right = axis.percent(start), axis.percent(end)
        place = f'x="{left + 0.08 * (right - left):.2f}%" width="{0.84 * (right - left):.2f}%"'
        y, blocks, told = float(base), [], [name]
        for label, amount in zip(series, values, strict=True):
            if amount:
                y -= (size := height * amount / top)
                block = Markup(f'<rect {place} y="{y:.1f}" height="{size:.1f}" fill="{{}}"/>')
                blocks.append(block.format(colours[label]))
                told.append(f"{label}: {round(amount, 1):,}")
        if blocks:
            parts.append(tag("g", tag("title", "\n".join(told)), blocks))
    drawing = tag("svg", parts, axis.drawn(base), height=base + 22, role="img", aria_label=title)
    return tag("div", drawing, legend(key) if len(key) > 1 or len(colours) > 1 else None, class_="chart bars")


def _short(value: int, top: float) -> str:
    if value and top >= 1e4:
        return f"{value / 1e6:g}M" if top >= 1e6 else f"{value / 1e3:g}k"
    return f"{value:,}"
