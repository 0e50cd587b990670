"""`/api/events`: in pages, as a stream, as CSV and as charts."""

import asyncio
import io
import json
import time
from collections.abc import AsyncIterator, Iterator
from importlib.resources import files
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Header, Query, Request
from pydantic import BaseModel, Field, WithJsonSchema
from starlette.concurrency import run_in_threadpool
from starlette.responses import HTMLResponse, Response, StreamingResponse

from pipeline.config.timezone import TimeZoneName
from pipeline.web.api.common import TheConsole, Wanted
from pipeline.web.charts import charts
from sinks.store.browse import kinds, newest
from sinks.store.query import matching
from sinks.text.event_csv import EventCsv

router = APIRouter(prefix="/api", tags=["events"])

_POLL_S = 0.2
_KEEP_ALIVE_S = 15.0
_EXPORT_REST = 3
_MOST_A_STEP = 1000
_LAST_POSITION = 2**62
_SCHEMA = json.loads(files("sinks").joinpath("event.schema.json").read_bytes())
_Event = Annotated[dict[str, Any], WithJsonSchema({key: _SCHEMA[key] for key in ("type", "properties")})]


class Events(BaseModel):
    events: list[_Event]
    next: int | None = Field(description="Give it as `before` for the next page. Null on the last.")
    position: int = Field(description="Give it to the stream as `after`, to miss nothing that follows.")


class Choices(BaseModel):
    types: list[str]
    labels: list[str]
    rules: list[str]


@router.get("/events", response_model=Events)
def list_events(
    console: TheConsole,
    wanted: Wanted,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    before: Annotated[int | None, Query(ge=0, le=_LAST_POSITION)] = None,
) -> Response:
    """Newest first by capture time. Events whose time is unknown follow, the last stored first."""
    with console.store() as store:
        position, page = store.last_position(), newest(store, wanted, limit, before)
    body = {"events": page.events, "next": page.before, "position": position}
    return Response(json.dumps(body), media_type="application/json")


@router.get(
    "/events/stream",
    response_class=StreamingResponse,
    responses={200: {"content": {"text/event-stream": {}}}},
)
async def stream_events(
    request: Request,
    console: TheConsole,
    wanted: Wanted,
    after: Annotated[int | None, Query(ge=0, le=_LAST_POSITION, description="By default, from now.")] = None,
    last_event_id: Annotated[int | None, Header(ge=0, le=_LAST_POSITION)] = None,
) -> Response:
    """Server-sent events in the order they are stored. A client that reconnects misses none."""

    async def messages() -> AsyncIterator[str]:
        with console.store() as store:
            done = next(at for at in (last_event_id, after, store.last_position()) if at is not None)
            done, spoke_at = min(done, store.last_position()), time.monotonic()
            yield f"retry: 2000\nid: {done}\n\n"
            while not request.app.state.stop.is_set():
                if (end := min(store.last_position(), done + _MOST_A_STEP)) > done:
                    pages = await run_in_threadpool(list, matching(store, wanted, done, end))
                    yield "".join(f"data: {body}\n\n" for page in pages for body in page) + f"id: {end}\n\n"
                    done, spoke_at = end, time.monotonic()
                    continue
                if time.monotonic() - spoke_at > _KEEP_ALIVE_S:
                    spoke_at = time.monotonic()
                    yield ":\n\n"
                await asyncio.sleep(_POLL_S)

    return StreamingResponse(messages(), media_type="text/event-stream", headers={"x-accel-buffering": "no"})


@router.get("/events.csv", response_class=StreamingResponse, responses={200: {"content": {"text/csv": {}}}})
def download_events(console: TheConsole, wanted: Wanted) -> Response:
    """Every match, in the order they were stored, as `scenewatch events --format csv` writes them."""

    def chunks() -> Iterator[bytes]:
        text = io.StringIO()
        table = EventCsv(text)
        yield text.getvalue().encode("utf-8-sig")
        with console.store() as store:
            for page in matching(store, wanted, 0, store.last_position()):
                began = time.monotonic()
                text.seek(0)
                text.truncate()
                table.write(page)
                if console.cameras:  # They share the interpreter, and come first.
                    time.sleep(_EXPORT_REST * (time.monotonic() - began))
                yield text.getvalue().encode(errors="backslashreplace")

    headers = {"content-disposition": 'attachment; filename="events.csv"'}
    return StreamingResponse(chunks(), media_type="text/csv", headers=headers)


@router.get("/events/choices")
def list_choices(console: TheConsole) -> Choices:
    """The values that the filters can match."""
    with console.store() as store:
        found = kinds(store)
    types, labels, rules = (
        sorted({getattr(kind, field) for kind in found} - {None}) for field in ("type", "label", "rule")
    )
    return Choices(types=types, labels=labels, rules=rules)


@router.get("/events/charts", response_class=HTMLResponse)
def draw_charts(console: TheConsole, wanted: Wanted, timezone: TimeZoneName = "UTC") -> Response:
    """Counts of the matches over time, as HTML with inline SVG."""
    records = [record for name, record in console.records().items() if name in (wanted.sources or [name])]
    footage_s = max((record.duration_s for record in records if not record.last_time), default=0)
    with console.store() as store:
        return HTMLResponse(charts(store, wanted, ZoneInfo(timezone), footage_s))
