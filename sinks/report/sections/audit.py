"""Slit-scans with each counted crossing marked, by which a person can check a count."""

import json
import math
from collections.abc import Iterator
from html import escape
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from sinks.charts import legend
from sinks.charts.axis import offset_text
from sinks.history.slits import Slit, StoredScan
from sinks.jpeg import jpeg
from sinks.markup import joined, tag
from sinks.report.coverage import Source
from sinks.report.crossings import Line
from sinks.report.sampling import evenly
from sinks.report.survey import Allowance, Section, Survey, address_of
from sinks.report.tables import counted, duration, note

_STRIP_S = 20.0
_WIDTH, _STRETCH, _RULER = 1000, 1.15, 20
_MOST_LINES, _MOST_STRIPS, _UNFOLDED = 48, 120, 3
_BYTES = 2_400_000
_COLOURS = ("#ffd400", "#00e5ff", "#ff7ad9", "#7cff6b")


class _Strip(NamedTuple):
    source: Source
    start_s: float
    end_s: float


class _Marks(NamedTuple):
    """A source's crossings of a line, in the order in which they happened."""

    crossed_s: np.ndarray
    positions: np.ndarray


def audit(survey: Survey) -> Section | None:
    lines = sorted(survey.crossings.lines, key=lambda line: -line.total)[:_MOST_LINES]
    blocks = [_block(survey, line, len(lines)) for line in survey.crossings.lines if line in lines]
    if not any(shown for _, shown in blocks):
        return None
    guide = note(
        "Each strip shows only the pixels under the line, moment after moment, with the line's left or upper "
        "end at the top. Whatever crosses appears once, the longer the slower, and the background turns "
        "into streaks. A vehicle without a ring was missed; a ring on nothing, or two on one, is false."
    )
    more = len(survey.crossings.lines) - len(lines)
    rest = (
        note(f"{counted(more, 'quieter line')} can be checked in a report on fewer sources.")
        if more
        else None
    )
    return Section(
        "Check the counts", [guide, tag("div", (block for block, _ in blocks), class_="scans"), rest]
    )


def _block(survey: Survey, line: Line, sharers: int) -> tuple[Markup, bool]:
    marks = _marks(line)
    colours = {way: _COLOURS[index % len(_COLOURS)] for index, way in enumerate(line.directions)}
    chosen = _chosen(line, marks, max(_MOST_STRIPS // sharers, 2))
    allowance, scans = Allowance(_BYTES // sharers), dict[str, tuple[Slit, StoredScan] | None]()
    made = []
    for strip in chosen:
        source, start_s, end_s = strip
        if source.name not in scans:
            scans = {source.name: _scan(survey, source, line.name)}
        if (scan := scans[source.name]) is None or (picture := scan[1].cut(start_s, end_s)) is None:
            continue
        times, positions = marks.get(source.name) or (np.zeros(0), np.zeros(0))
        first, last = np.searchsorted(times, (start_s, end_s)).tolist()
        rings = _rings(survey, strip, scan[0], first, times[first:last], positions[first:last], colours)
        figure = _figure(survey, strip, picture, rings, len(line.place.sources) > 1)
        made.append((figure, last - first, end_s - start_s))
    # Spread out, so that running out of room leaves a sample of the whole time.
    spread = sorted(range(len(made)), key=lambda index: index * 0.618 % 1)
    kept = [made[index] for index in sorted(index for index in spread if allowance.admit(made[index][0]))]
    marked, shown_s = sum(count for _, count, _ in kept), sum(length_s for *_, length_s in kept)
    heading = tag("h3", f"{line.place.title}: {line.name}")
    if not kept:
        return joined(
            heading, note("No scan is stored for this line. A replay, for one, makes no pictures.")
        ), False
    strips = [figure for figure, *_ in kept]
    if marked == line.total and shown_s >= 0.99 * sum(source.footage_s for source in line.place.sources):
        extent = f"All of the footage, with {counted(marked, 'crossing')}."
    else:
        extent = (
            f"A sample of {duration(shown_s)}, with every crossing in it: {marked:,} of {line.total:,}. "
            "A report on a few minutes has all of theirs."
        )
    folded = strips[_UNFOLDED:] if len(strips) > 2 * _UNFOLDED else []
    more = tag("details", tag("summary", f"{len(folded)} more strips"), folded) if folded else None
    return joined(heading, note(extent), legend(colours), strips[: len(strips) - len(folded)], more), True


def _marks(line: Line) -> dict[str, _Marks]:
    lanes: dict[str, list[np.ndarray]] = {}
    for lane in line.lanes:
        lanes.setdefault(lane.source, []).append(np.stack([lane.crossed_s, lane.positions]))
    tables = {source: np.hstack(arrays) for source, arrays in lanes.items()}
    return {source: _Marks(*table[:, np.lexsort(table[::-1])]) for source, table in tables.items()}


def _chosen(line: Line, marks: dict[str, _Marks], most: int) -> list[_Strip]:
    """Half where the crossings are, and half evenly over the time, where missed ones may be."""
    runs, crossed, total = [], [], 0
    for source in line.place.sources:
        start_s, end_s = source.window
        times = marks[source.name].crossed_s if source.name in marks else np.zeros(0)
        if len(times):  # A crossing is counted a little after the centre was on the line.
            start_s, end_s = min(start_s, times[0]), max(end_s, times[-1] + 0.001)
        count = max(math.ceil((end_s - start_s) / _STRIP_S - 0.05), 1)
        runs.append((total, source, start_s, end_s, count))
        crossed.append(total + np.minimum((times - start_s) // _STRIP_S, count - 1).astype(int))
        total += count
    numbers = evenly(range(total), most)
    if total > most:
        busy = evenly(np.concatenate(crossed).tolist(), most // 2)
        numbers = sorted({*busy, *evenly(range(total), most - len(busy))})
    strips = []
    for number in numbers:
        first, source, start_s, end_s, count = runs[
            np.searchsorted([run[0] for run in runs], number, "right") - 1
        ]
        start_s += (number - first) * _STRIP_S
        strips.append(_Strip(source, start_s, end_s if number - first == count - 1 else start_s + _STRIP_S))
    return strips


def _scan(survey: Survey, source: Source, line: str) -> tuple[Slit, StoredScan] | None:
    history = survey.history(source.name)
    about = history.about() or {"shapes": ()}
    for shape in about["shapes"]:
        if (shape["kind"], shape["name"]) == ("line", line) and (
            slit := Slit.of(shape["points"], about["size"])
        ):
            return slit, StoredScan(history, slit)
    return None


def _rings(
    survey: Survey,
    strip: _Strip,
    slit: Slit,
    before: int,
    times: np.ndarray,
    positions: np.ndarray,
    colours: dict[str, str],
) -> Iterator[Markup]:
    query = "SELECT key, body FROM json_each(?) JOIN events ON position = value ORDER BY key"
    for index, body in survey.store.rows(query, (json.dumps(positions.astype(int).tolist()),)):
        event = json.loads(body)
        left, top, right, bottom = event["box"] or (0, 0, 0, 0)
        x = round((float(times[index]) - strip.start_s) * _WIDTH / _STRIP_S)
        y = round(slit.share_along((left + right) / 2, (top + bottom) / 2) * slit.height * _STRETCH)
        way = str(event["data"].get("direction", "any"))
        told = f"{event['label']}, {way}, track {event['track_id']}, at {offset_text(times[index])}"
        label_x = x + 11 if x < _WIDTH - 40 else x - 11 - 8 * len(str(before + index + 1))
        yield Markup(  # Spelt out, since there are thousands.
            f'<g color="{colours.get(way, _COLOURS[0])}" class="ring"><title>{escape(told)}</title>'
            f'<circle cx="{x}" cy="{y}" r="9"/>'
            f'<text x="{label_x}" y="{max(y - 3, 11)}">{before + index + 1}</text></g>'
        )


def _figure(
    survey: Survey, strip: _Strip, picture: np.ndarray, rings: Iterator[Markup], named: bool
) -> Markup:
    source, start_s, end_s = strip
    height, width = round(len(picture) * _STRETCH), round((end_s - start_s) * _WIDTH / _STRIP_S)
    address = address_of(jpeg(picture, 72))
    ruler = [
        tag(
            "text",
            offset_text(second),
            x=round((second - start_s) * _WIDTH / _STRIP_S),
            y=height + 15,
            class_="time",
        )
        for second in range(math.ceil(start_s / 5) * 5, math.ceil(end_s - 1), 5)
    ]
    marks, unix = list(rings), source.unix_at(start_s)
    drawing = tag(
        "svg",
        tag("image", href=address, width=width, height=height, preserveAspectRatio="none"),
        marks,
        ruler,
        viewBox=f"0 0 {max(width, _WIDTH if start_s > source.window[0] else _WIDTH * 0.7)} {height + _RULER}",
        role="img",
        aria_label=f"Slit-scan with {counted(len(marks), 'crossing')} marked",
    )
    caption = (
        f"{f'{source.name}, ' * named}from {survey.when(start_s, unix)}: {counted(len(marks), 'crossing')}"
    )
    caption = caption if named else caption[0].upper() + caption[1:]
    return tag("figure", tag("figcaption", caption), tag("div", drawing, tabindex=0), class_="scan")
