"""`scenewatch events`."""

import codecs
import io
import os
import re
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from datetime import UTC, datetime, timedelta, tzinfo
from enum import StrEnum
from pathlib import Path
from typing import Annotated, BinaryIO

from typer import Option

from pipeline.cli.deliver import FolderArgument, open_store
from pipeline.errors import UsageError, nearest_name
from sinks.errors import OutputError
from sinks.event import timestamp
from sinks.export import EventCsv
from sinks.store import Store
from sinks.store.query import Filter, before_last, matching

_POLL_S = 0.2
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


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
    last: Annotated[
        int | None, Option("--last", "-n", min=0, max=10**15, metavar="N", help="Only the newest N.")
    ] = None,
    follow: Annotated[bool, Option("--follow", "-f", help="Go on printing new events.")] = False,
    form: Annotated[
        Format | None, Option("--format", case_sensitive=False, show_default="jsonl, or csv for a .csv file")
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="Write to this new file.")] = None,
) -> None:
    """Filter, follow and export the events in a results folder, also while a run is using it."""
    now = datetime.now(UTC)
    wanted = Filter(
        sources=_names(source),
        types=_names(kind),
        labels=_names(label),
        rules=_names(rule),
        since=since and moment(since, now),
        until=until and moment(until, now),
        set_aside=set_aside,
    )
    if wanted.since and wanted.until and wanted.since >= wanted.until:
        raise UsageError(f"--since {since} is not before --until {until}. Swap them.")
    as_csv = form is Format.csv if form else output is not None and output.suffix.lower() == ".csv"
    with open_store(folder) as store:
        known_sources(store, source)
        with _opened(output, as_csv) as file, suppress(KeyboardInterrupt) if follow else nullcontext():
            table = EventCsv(file) if as_csv else None
            for bodies in _pages(store, wanted, last, follow):
                if table:
                    table.write(bodies)
                else:
                    file.writelines(f"{body}\n" for body in bodies)
                file.flush()


def moment(text: str, now: datetime, zone: tzinfo | None = None) -> str:
    """The timestamp for an age or an ISO 8601 time, which is in `zone` or local unless it has an offset."""
    try:
        if age := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhd])", text.strip()):
            return timestamp(now - timedelta(**{_UNITS[age[2]]: float(age[1])}))
        given = datetime.fromisoformat(text.strip().upper())
        return timestamp(given.replace(tzinfo=given.tzinfo or zone))
    except (ValueError, OverflowError, OSError):
        raise UsageError(
            f"{text!r} is not a time. Write 2027-01-03, 2027-01-03T08:00Z, or an age such as 15m, 2h or 7d."
        ) from None


def _names(given: list[str] | None) -> list[str]:
    """Each value as a whole too, since a name may hold a comma."""
    texts = [text.encode(errors="replace").decode() for text in given or ()]
    return sorted({name.strip() for text in texts for name in (text, *text.split(","))})


def known_sources(store: Store, given: list[str] | None) -> list[str]:
    known = {name for (name,) in store.rows("SELECT name FROM sources")}
    for name in (part.strip() for text in given or () if text not in known for part in text.split(",")):
        if name not in known:
            hint = nearest_name(name, known) or " summary.json lists them."
            raise UsageError(f"{store.path.parent} has no source {name!r}.{hint}")
    return [name for name in _names(given) if name in known]


def _pages(store: Store, wanted: Filter, last: int | None, follow: bool) -> Iterator[list[str]]:
    end = store.last_position()
    yield from matching(store, wanted, 0 if last is None else before_last(store, wanted, last, end), end)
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
