"""`scenewatch report`."""

import math
import re
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import Annotated

from typer import Option

from pipeline.cli.results_folder import FolderArgument, known_sources, open_store
from pipeline.errors import UsageError
from pipeline.results.times import moment
from pipeline.startup import collect_rarely

_OFFSET = re.compile(r"(?:(\d{1,6}):)?(\d{1,4}):([0-5]\d(?:\.\d+)?)")


def report(
    folder: FolderArgument,
    since: Annotated[
        str | None,
        Option(
            "--since",
            "--from",
            metavar="TIME",
            help="From a time (2027-01-03T08:00), an age (7d), or a place in the footage (1:30:00).",
        ),
    ] = None,
    until: Annotated[str | None, Option("--until", "--to", metavar="TIME", help="Before one.")] = None,
    source: Annotated[list[str] | None, Option(metavar="NAME,...", help="Only these sources.")] = None,
    timezone: Annotated[
        str | None,
        Option(
            metavar="Europe/London", help="For times given and shown.", show_default="the run's, or local"
        ),
    ] = None,
    title: Annotated[str | None, Option(help="The heading.", show_default="the sources' names")] = None,
    output: Annotated[
        Path | None, Option("--output", "--out", "-o", help="The file to write.", show_default="in DIR")
    ] = None,
) -> None:
    """Write a results folder's report as one HTML file, also while a run is using it."""
    collect_rarely()
    from sinks.report import REPORT_NAME, Scope, write_report
    from sinks.report.page import is_report
    from sinks.report.survey import zone_of_run

    with open_store(folder) as store:
        sources = known_sources(store, source)
        zone = _zone(timezone) if timezone else zone_of_run(store, sources)
    offsets = [_OFFSET.fullmatch(text.strip()) for text in (since, until) if text]
    if any(offsets) and not all(offsets):
        raise UsageError("--since and --until must both be times, or both be places in the footage.")
    start, end = (
        _seconds(text, zone) if text else sign * math.inf for text, sign in ((since, -1), (until, 1))
    )
    if start >= end:
        raise UsageError(f"--since {since} is not before --until {until}. Swap them.")

    # A part of the results does not replace the report on all of them.
    parts = [*(source or ()), *(f"{word}-{text}" for word, text in (("from", since), ("to", until)) if text)]
    name = re.sub(r"[^\w.-]+", "", "-".join(["report", *parts]).replace(",", "-"))[:60]
    path = output or folder / (f"{name}.html" if parts else REPORT_NAME)
    if path.exists() and not is_report(path):
        raise UsageError(f"{path} exists, and is not a report. Give --output another file.")
    if not path.parent.is_dir():
        raise UsageError(f"There is no folder {path.parent}. Create it, or give another --output.")
    print(write_report(folder, Scope(start, end, any(offsets), sources, zone, title), path))


def _seconds(text: str, zone: tzinfo | None) -> float:
    if offset := _OFFSET.fullmatch(text.strip()):
        return int(offset[1] or 0) * 3600 + int(offset[2]) * 60 + float(offset[3])
    return datetime.fromisoformat(moment(text, datetime.now(UTC), zone)).timestamp()


def _zone(name: str) -> tzinfo | None:
    from pipeline.config.loading import load_settings

    return load_settings(None, {"timezone": name}).tzinfo
