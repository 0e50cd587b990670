"""`scenewatch events`."""

import codecs
import io
import logging
import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated, BinaryIO

from typer import Option

from pipeline.cli.results_folder import FolderArgument, known_sources, listed_names, open_store
from pipeline.errors import UsageError, nearest_name
from pipeline.results.times import moment
from sinks.errors import OutputError
from sinks.store import Store
from sinks.store.browse import kinds
from sinks.store.query import Filter, before_last, matching
from sinks.text.event_csv import EventCsv

log = logging.getLogger(__name__)

_POLL_S = 0.2


class Format(StrEnum):
    jsonl = "jsonl"
    csv = "csv"


def events(
    folder: FolderArgument,
    source: Annotated[list[str] | None, Option(metavar="NAME,...", help="Only these sources.")] = None,
    kind: Annotated[list[str] | None, Option("--type", metavar="TYPE,...", help="Only these types.")] = None,
    label: Annotated[
        list[str] | None, Option("--label", "--classes", metavar="CLASS,...", help="Only these classes.")
    ] = None,
    rule: Annotated[list[str] | None, Option(metavar="NAME,...", help="Only these lines or zones.")] = None,
    since: Annotated[
        str | None, Option(metavar="TIME", help="From a time (2027-01-03T08:00Z) or an age (15m, 2h, 7d).")
    ] = None,
    until: Annotated[str | None, Option(metavar="TIME", help="Before a time or an age.")] = None,
    set_aside: Annotated[bool, Option("--set-aside", help="Only those that a destination refused.")] = False,
    last: Annotated[int | None, Option("--last", "-n", min=0, metavar="N", help="Only the newest N.")] = None,
    follow: Annotated[bool, Option("--follow", "-f", help="Go on printing new events.")] = False,
    form: Annotated[
        Format | None, Option("--format", case_sensitive=False, show_default="jsonl, or csv for a .csv file")
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="Write to this new file.")] = None,
) -> None:
    """Filter, follow and export the events in a results folder, also while a run is using it."""
    now = datetime.now(UTC)
    start, end = since and moment(since, now), until and moment(until, now)
    if start and end and start >= end:
        raise UsageError(f"--since {since} is not before --until {until}. Swap them.")
    as_csv = form is Format.csv if form else output is not None and output.suffix.lower() == ".csv"
    with open_store(folder) as store:
        types, labels, rules = (
            _names(store, field, given) for field, given in (("type", kind), ("label", label), ("rule", rule))
        )
        wanted = Filter(known_sources(store, source), types, labels, rules, start, end, set_aside)
        with _opened(output, as_csv) as file, suppress(KeyboardInterrupt) if follow else nullcontext():
            table = EventCsv(file) if as_csv else None
            for bodies in _pages(store, wanted, last, follow):
                if table:
                    table.write(bodies)
                else:
                    file.writelines(f"{body}\n" for body in bodies)
                file.flush()


def _names(store: Store, field: str, given: list[str] | None) -> list[str]:
    """One that no event has is no error: it may just not have happened yet."""
    known = {getattr(kind, field) for kind in kinds(store)} - {None}
    for name in (names := listed_names(given, known)):
        if name not in known:
            log.warning("No event so far has the %s %r.%s", field, name, nearest_name(name, known))
    # A name that is still to come may hold a comma.
    return [*names, *(text for text in given or () if "," in text and text.isprintable())]


def _pages(store: Store, wanted: Filter, last: int | None, follow: bool) -> Iterator[list[str]]:
    end = store.last_position()
    yield from matching(
        store, wanted, 0 if last is None else before_last(store, wanted, min(last, end), end), end
    )
    while follow:
        yield []  # Flushes a header that no event has followed yet.
        time.sleep(_POLL_S)
        start, end = end, store.last_position()
        yield from matching(store, wanted, start, end)


@contextmanager
def _opened(path: Path | None, as_csv: bool) -> Iterator[io.TextIOWrapper]:
    """UTF-8 whatever the terminal's encoding."""
    try:
        binary: BinaryIO = path.open("xb") if path else os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    except OSError as error:
        raise UsageError(f"Cannot create {path}: {error.strerror}. Give --output a new file.") from error
    try:
        with io.TextIOWrapper(binary, "utf-8", "backslashreplace", newline="") as file:
            status = os.fstat(binary.fileno())
            if as_csv and stat.S_ISREG(status.st_mode) and not status.st_size:
                binary.write(codecs.BOM_UTF8)  # Excel needs it, whereas programs on a pipe trip over it.
            yield file
    except BrokenPipeError:  # As with `| head`.
        pass
    except OSError as error:
        raise OutputError(
            f"The export is incomplete: {error.strerror}. Free some space, and repeat it."
        ) from error
