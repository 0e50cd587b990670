"""Tables on the page, and their downloads."""

import base64
import csv
import io
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from markupsafe import Markup

from sinks.markup import tag
from sinks.report.survey import Allowance
from sinks.text.event_csv import safe_cell

_LARGEST_DOWNLOAD = 1_400_000
_LONGEST_CELL = 300


def table(
    heads: Sequence[str], rows: Sequence[Sequence[Any]], texts: int = 1, most: int = 50, alone: bool = False
) -> Markup:
    """The first `texts` columns are text, and the rest figures. A source that is `alone` needs no column."""
    if alone:
        heads, rows, texts = heads[1:], [row[1:] for row in rows], texts - 1

    def cells(name: str, row: Sequence[Any]) -> Markup:
        return tag(
            "tr",
            (tag(name, _shown(cell), class_="figure" if i >= texts else None) for i, cell in enumerate(row)),
        )

    body = tag("tbody", (cells("td", row) for row in rows[:most]))
    rest = note(f"The first {most} of {len(rows):,} rows.") if len(rows) > most else None
    return tag("div", tag("table", tag("thead", cells("th", heads)), body), rest, class_="table", tabindex=0)


def download(allowance: Allowance, name: str, heads: Sequence[str], rows: Iterable[Sequence[Any]]) -> Markup:
    """A link that holds the CSV itself: UTF-8 with the mark that Excel needs, and no cell a formula."""
    writer = csv.writer(content := io.StringIO())
    writer.writerow(map(safe_cell, heads))
    data, written, rows = content.getvalue().encode("utf-8-sig"), 0, iter(rows)
    room, cut = min(_LARGEST_DOWNLOAD, allowance.left // 2) * 3 // 4, False
    while not cut and (some := list(islice(rows, 100))):
        content.seek(0)
        content.truncate()
        writer.writerows(map(safe_cell, row) for row in some)
        more = content.getvalue().encode(errors="replace")
        if not (cut := len(data) + len(more) > room):
            data, written = data + more, written + len(some)
    address = f"data:text/csv;charset=utf-8;base64,{base64.b64encode(data).decode()}"
    allowance.take(len(address))
    file = f"{name}-first-{written}-rows.csv" if cut else f"{name}.csv"
    rest = " A report on a shorter time or on fewer sources has the rest." if cut else None
    return tag("span", tag("a", file, href=address, download=file), rest, class_="download")


def note(*children: object) -> Markup:
    return tag("p", children, class_="note")


def duration(seconds: float) -> str:
    if seconds < 59.5:
        return f"{seconds:.0f} s" if seconds >= 9.95 or not seconds else f"{seconds:.1f} s"
    minutes, second = divmod(round(seconds), 60)
    if minutes < 60:
        return f"{minutes} min {second} s" if second else f"{minutes} min"
    hours, minute = divmod(round(seconds / 60), 60)
    return f"{hours:,} h {minute} min" if minute and hours < 100 else f"{round(seconds / 3600):,} h"


def percent(share: float | None) -> str | None:
    """Never rounded to all or to nothing."""
    if share is None:
        return None
    return ">99%" if 0.99 < share < 0.99999 else "<1%" if 0 < share < 0.01 else f"{share:.0%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _shown(cell: Any) -> Any:
    if isinstance(cell, int | float):
        return f"{cell:,}" if isinstance(cell, int) else f"{cell:,.1f}"
    if type(cell) is str and len(cell) > _LONGEST_CELL:
        return f"{cell[:_LONGEST_CELL]}…"
    return "\N{EN DASH}" if cell is None else cell
