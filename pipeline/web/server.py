"""Serving the console on a thread of its own."""

import logging
import select
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING

from pipeline.web.access import TOKEN_VARIABLE, Listener

if TYPE_CHECKING:
    from pipeline.web.console import Console

log = logging.getLogger(__name__)

_STOP_WITHIN_S = 2.0
_MOST_CONNECTIONS = 200
"""Each may hold the store open, and the analysis needs file handles too."""


@contextmanager
def serving(
    listener: Listener, make_console: Callable[[], "Console"], load_now: bool = False
) -> Iterator[None]:
    """Unless `load_now`, nothing is loaded until the first visitor comes, so an unopened console is free."""
    if load_now:
        for module in ("uvicorn", "pipeline.web.app"):
            import_module(module)
    stop = threading.Event()
    thread = threading.Thread(target=_serve, args=(listener, make_console, stop), name="console", daemon=True)
    thread.start()
    _announce(listener)
    try:
        yield
    finally:
        stop.set()
        thread.join(_STOP_WITHIN_S)


def _serve(listener: Listener, make_console: Callable[[], "Console"], stop: threading.Event) -> None:
    while not select.select([listener.socket], [], [], 0.05)[0]:
        if stop.is_set():
            return
    try:
        import uvicorn

        from pipeline.web.app import make_app

        class Server(uvicorn.Server):
            async def on_tick(self, counter: int) -> bool:
                return await super().on_tick(counter) or stop.is_set()

        config = uvicorn.Config(
            make_app(make_console(), listener.access, stop),
            lifespan="off",
            http="h11",  # httptools, which is preferred where it is installed, takes headers of any size.
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            limit_concurrency=_MOST_CONNECTIONS,
            timeout_graceful_shutdown=1,
        )
        Server(config).run([listener.socket])
    except Exception:
        log.exception("The console stopped on a fault of its own. The analysis goes on.")
        listener.close()


def _announce(listener: Listener) -> None:
    access = listener.access
    log.info("The console is at %s", listener.url)
    if access.token:
        log.info("It asks for the token in %s", access.token_file or TOKEN_VARIABLE)
    if access.token_file and sys.stderr.isatty():  # A terminal, and never a log.
        print(f"To sign in, open {listener.url}/login#token={access.token}", file=sys.stderr)
