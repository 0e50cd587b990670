"""Horizontal axes: a range cut into round bins, with a few labelled ticks."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from itertools import count, pairwise

from markupsafe import Markup

from sinks.markup import joined, tag

_HOUR, _DAY = 3600, 86_400
_MONTH = 31 * _DAY
_STEPS_S = (
    *(1, 2, 5, 10, 15, 30),
    *(60 * minutes for minutes in (1, 2, 5, 10, 15, 30)),
    *(_HOUR * hours for hours in (1, 2, 3, 6, 12)),
    *(_DAY * days for days in (1, 2, 7)),
    *(_MONTH * months for months in (1, 3, 12, 120, 1200, 12_000)),
)
_MOST_TICKS = 8


@dataclass(frozen=True)
class Axis:
    edges: Sequence[float]
    names: Sequence[str]
    """One for each bin."""
    ticks: Sequence[tuple[float, str]]
    step: str = ""
    """A bin's width in words, such as "15 minutes"."""

    def percent(self, value: float) -> float:
        first, last = self.edges[0], self.edges[-1]
        return 100.0 * min(max((value - first) / (last - first), 0.0), 1.0)

    def drawn(self, y: int) -> Markup:
        """Every second tick is left out on a narrow screen."""
        marks = []
        for index, (value, text) in enumerate(self.ticks):
            x = f"{(percent := self.percent(value)):.2f}%"
            anchor = "start" if percent < 3 else "end" if percent > 97 else "middle"
            minor = "minor" if index % 2 and len(self.ticks) > 4 else None
            marks.append(tag("line", x1=x, x2=x, y1=y, y2=y + 4, class_="base"))
            marks.append(tag("text", text, x=x, y=y + 17, text_anchor=anchor, class_=minor))
        return joined(tag("line", x1=0, x2="100%", y1=y, y2=y, class_="base"), marks)


def clock_axis(start: float, end: float, zone: tzinfo | None = None, most_bins: int = 60) -> Axis:
    """Between two Unix times, cut at round times of `zone`, which is by default this machine's."""
    step = _step(end - start, most_bins)
    edges = _covering(_round_times(start, step, zone), end)
    tick_step = max(step, _step(edges[-1] - edges[0], _MOST_TICKS))
    ticks = [at for at in _covering(_round_times(edges[0], tick_step, zone), edges[-1]) if at >= edges[0]]

    def named(at: float, step: int, dated: bool) -> str:
        moment = datetime.fromtimestamp(at, zone)
        day, time = f"{moment.day} {moment:%b}", f"{moment:%H:%M:%S}" if step < 60 else f"{moment:%H:%M}"
        if step >= _DAY:
            return f"{moment:%b %Y}" if step >= _MONTH else f"{moment:%a} {day}" if dated else day
        return f"{moment:%a} {day} {time}" if dated else day if time == "00:00" else time

    return Axis(
        edges,
        [named(at, step, dated=True) for at in edges[:-1]],
        [(at, named(at, tick_step, dated=False)) for at in ticks if at <= edges[-1]],
        _in_words(step),
    )


def footage_axis(start_s: float, end_s: float, most_bins: int = 60) -> Axis:
    """In seconds of footage, for sources whose start is unknown."""
    step = _step(end_s - start_s, most_bins)
    return _even_axis(start_s, end_s, step, max(step, _step(end_s - start_s, _MOST_TICKS)), offset_text, True)


def number_axis(low: float, high: float, most_bins: int = 40) -> Axis:
    """For whole numbers, such as speeds."""
    step = round_step((high - low) / most_bins)
    return _even_axis(low, high, step, round_step((high - low) / _MOST_TICKS), "{:,.0f}".format, False)


def round_step(least: float) -> int:
    """1, 2, 5, 10, 20 and so on."""
    return next(step for power in count() for unit in (1, 2, 5) if (step := unit * 10**power) >= least)


def offset_text(seconds: float) -> str:
    """As a player shows it."""
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes}:{second:02}"


def _even_axis(
    low: float, high: float, step: int, tick_step: int, named: Callable[[float], str], timed: bool
) -> Axis:
    edges = _covering(count(low // step * step, step), high)
    ticks = range(math.ceil(edges[0] / tick_step) * tick_step, int(edges[-1]) + 1, tick_step)
    names = [f"{named(start)} to {named(end)}" for start, end in pairwise(edges)]
    return Axis(edges, names, [(at, named(at)) for at in ticks], _in_words(step) if timed else str(step))


def _step(span_s: float, most: int) -> int:
    return next((step for step in _STEPS_S if span_s / step <= most), _STEPS_S[-1])


def _covering(edges: Iterator[float], end: float) -> list[float]:
    found = [next(edges)]
    while len(found) < 2 or found[-1] < end:
        if (edge := next(edges)) > found[-1]:  # Clocks that go forward skip a time.
            found.append(edge)
    return found


def _round_times(start: float, step: int, zone: tzinfo | None) -> Iterator[float]:
    """From the last at or before `start`. Longer steps follow the wall clock through its changes."""
    moment = datetime.fromtimestamp(math.floor(start), zone)
    midnight = moment.replace(hour=0, minute=0, second=0, fold=0)
    since_midnight = moment.hour * _HOUR + moment.minute * 60 + moment.second
    if step <= _HOUR:
        return count(math.floor(start) - since_midnight % step, step)
    if step >= _MONTH:
        size = step // _MONTH
        months = count((moment.year * 12 + moment.month - 1) // size * size, size)
        return (midnight.replace(month // 12, month % 12 + 1, 1).timestamp() for month in months)
    first = -moment.weekday() * _DAY if step == 7 * _DAY else since_midnight // step * step
    return ((midnight + timedelta(seconds=seconds)).timestamp() for seconds in count(first, step))


def _in_words(step: int) -> str:
    units = ((_MONTH, "month"), (7 * _DAY, "week"), (_DAY, "day"), (_HOUR, "hour"), (60, "minute"))
    size, unit = next(((size, unit) for size, unit in units if step >= size), (1, "second"))
    return unit if step == size else f"{step // size} {unit}s"
