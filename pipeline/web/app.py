"""The console as an ASGI application."""

import logging
import mimetypes
import threading
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from pipeline.errors import UsageError
from pipeline.web.access import Access
from pipeline.web.api import drawing, events, login, media, monitoring, pictures, sources
from pipeline.web.console import Console, UnknownSourceError
from pipeline.web.drawing.editor import ChangedMeanwhileError
from pipeline.web.guard import Guard
from pipeline.web.painter import Painter
from sinks.charts import chart_css
from sinks.errors import OutputError

log = logging.getLogger(__name__)

STATIC = Path(__file__).with_name("static")
_STATUSES = {UsageError: 422, ChangedMeanwhileError: 409, UnknownSourceError: 404, OutputError: 503}


def make_app(console: Console, access: Access, stop: threading.Event | None = None) -> ASGIApp:
    """`stop` ends the streams, which would otherwise keep the server from ending."""
    # FastAPI's own pages for the API load their scripts from a CDN.
    app = FastAPI(title="Scenewatch", version=version("scenewatch"), docs_url=None, redoc_url=None)
    app.state.console, app.state.access = console, access
    app.state.painter, app.state.stop = Painter(console), stop or threading.Event()
    for module in (pictures, sources, events, drawing, media, monitoring, login):
        app.include_router(module.router)

    app.add_route("/", lambda _: FileResponse(STATIC / "index.html"), include_in_schema=False)
    app.add_route("/login", lambda _: FileResponse(STATIC / "login.html"), include_in_schema=False)
    app.add_route(
        "/static/css/charts.css",
        lambda _: Response(chart_css(), media_type="text/css"),
        include_in_schema=False,
    )
    # Windows may call it plain text, which browsers will not run.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=STATIC))

    for kind in _STATUSES:
        app.add_exception_handler(kind, _explained)
    app.add_exception_handler(RequestValidationError, _invalid)
    app.add_exception_handler(Exception, _fault)
    return Guard(app, access)


def _explained(_: Request, error: Exception) -> Response:
    return JSONResponse(
        {"detail": str(error)}, next(_STATUSES[k] for k in type(error).__mro__ if k in _STATUSES)
    )


async def _invalid(_: Request, error: Exception) -> Response:
    """One line, like every other error. It does not quote what was sent, which may be the token.

    It is async so that refused bodies do not pile up in memory while they wait for a thread.
    """
    assert isinstance(error, RequestValidationError)
    problem = error.errors()[0]
    place = ".".join(map(str, problem["loc"][1:]))
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    return JSONResponse({"detail": f"{place}: {message}." if place else f"{message}."}, 422)


def _fault(_: Request, error: Exception) -> Response:
    log.error("The console could not answer a request.", exc_info=error)
    return JSONResponse({"detail": "The console hit a fault of its own. The log has the details."}, 500)
