"""What routes are given: the console, and the filter for events."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import Depends, Query, Request

from pipeline.errors import UsageError
from pipeline.results.times import moment
from pipeline.web.console import Console
from sinks.store.query import Filter

_Names = Annotated[
    list[str], Query(default_factory=list, max_length=100, description="Repeat it for several.")
]
_Time = Annotated[
    str | None, Query(max_length=100, description="An ISO 8601 time, or an age such as 15m or 7d.")
]


async def _console(request: Request) -> Console:
    return request.app.state.console


async def _filter(
    source: _Names, type: _Names, label: _Names, rule: _Names, since: _Time = None, until: _Time = None
) -> Filter:
    now = datetime.now(UTC)
    wanted = Filter(source, type, label, rule, since and moment(since, now), until and moment(until, now))
    if wanted.since and wanted.until and wanted.since >= wanted.until:
        raise UsageError("The start of the time range is not before its end. Swap them.")
    return wanted


TheConsole = Annotated[Console, Depends(_console)]
Wanted = Annotated[Filter, Depends(_filter)]
