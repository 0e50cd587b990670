"""The progress bar and the closing table. Users' names are always printed as text, never as markup."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from sinks.report import REPORT_NAME

if TYPE_CHECKING:  # A replay prints the table without loading the analysis.
    from pipeline.engine.run import Run

_STATUS_STYLES = {"ok": "green", "partial": "yellow", "interrupted": "yellow", "failed": "red"}
_MOST_ROWS = 60


@contextmanager
def showing_progress(run: Run, enabled: bool) -> Iterator[None]:
    console = Console(stderr=True)
    if not (enabled and console.is_terminal):
        yield
        return
    started = time.monotonic()

    def bar() -> RenderableType:
        frames, done_s, total_s = run.progress()
        elapsed_s = max(time.monotonic() - started, 1e-3)
        text = f"{frames:,} frames  {frames / elapsed_s:,.0f}/s"
        if total_s and done_s:
            left = timedelta(seconds=round(elapsed_s * max(0, total_s - done_s) / done_s))
            text = f"{done_s / total_s:4.0%}  {text}  {done_s / elapsed_s:.1f}x real time  {left} left"
        row = Table.grid(padding=(0, 1))
        row.add_row(ProgressBar(total_s, done_s, width=24), Text(text, no_wrap=True))
        return row

    with Live(get_renderable=bar, console=console, transient=True):
        yield


def print_summary(summary: Mapping[str, Any], out: Path) -> None:
    sources = summary["sources"]
    table = Table("Source", "Status", box=box.SIMPLE_HEAD, pad_edge=False)
    table.add_column("Frames", justify="right")
    table.add_column("Length", justify="right")
    counted = any(source["counts"] or source["zones"] for source in sources)
    table.add_column("Counts" if counted else "")
    # With many sources, those that need attention come first.
    shown = (
        sources
        if len(sources) <= _MOST_ROWS
        else sorted(sources, key=lambda s: s["status"] == "ok")[:_MOST_ROWS]
    )
    for source in shown:
        table.add_row(
            Text(source["name"], overflow="fold"),
            Text(source["status"], _STATUS_STYLES[source["status"]]),
            f"{source['frames']:,}",
            str(timedelta(seconds=round(source["duration_s"]))),
            Text("\n".join(_totals(source))),
        )
    console = Console(highlight=False, markup=False, emoji=False)
    console.print(table)
    if len(shown) < len(sources):
        statuses = Counter(source["status"] for source in sources)
        footage = timedelta(seconds=round(sum(source["duration_s"] for source in sources)))
        console.print(f"and {len(sources) - len(shown):,} more, listed in summary.json")
        console.print(
            f"In all: {', '.join(f'{n:,} {status}' for status, n in statuses.items())}; {footage} of footage."
        )
    console.print(
        f"{summary['model']} on {summary['runtime']}, {summary['wall_s']:.1f} s. Results: {out}",
        soft_wrap=True,
    )
    if (out / REPORT_NAME).exists():
        console.print(f"Report: {out / REPORT_NAME}", soft_wrap=True)
    if tables := sorted(out.glob("*.csv")):
        console.print(f"Tables: {', '.join(map(str, tables))}", soft_wrap=True)


def _totals(source: Mapping[str, Any]) -> Iterable[str]:
    rows = [
        (f"{line} {way}", labels) for line, ways in source["counts"].items() for way, labels in ways.items()
    ]
    rows += [(f"{zone} entered", totals["entries"]) for zone, totals in source["zones"].items()]
    for title, labels in rows:
        classes = ", ".join(
            f"{count} {label}" for label, count in sorted(labels.items(), key=lambda pair: -pair[1])
        )
        yield f"{title}: {sum(labels.values())}" + (f" ({classes})" if classes else "")
