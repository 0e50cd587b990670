"""What `scenewatch run` has beside the analysis: the console, and reloading the config on SIGHUP."""

from __future__ import annotations

import logging
import os
import shlex
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pipeline.config.settings import Settings
    from pipeline.engine.reload import Reloader
    from pipeline.engine.run import Run
    from pipeline.web.access import Listener
    from pipeline.web.console import Console

log = logging.getLogger(__name__)


class Attendant:
    """Make it before the run, so that a port in use stops everything and an early signal is kept."""

    def __init__(
        self, settings: Settings, config: Path | None, options: Mapping[str, Any], web: str | None
    ) -> None:
        self._origin = settings, config, options
        self._listener: Listener | None = None
        if web is not None:
            from pipeline.web.access import listen

            self._listener = listen(web)
        self._attended: tuple[Run, Reloader] | None = None
        self._had_terminal, self._signalled = os.isatty(2), False
        if hasattr(signal, "SIGHUP"):
            signal.signal(signal.SIGHUP, self._on_hangup)

    @contextmanager
    def beside(self, run: Run) -> Iterator[None]:
        from pipeline.engine.reload import Reloader

        reloader = Reloader(run, *self._origin)
        reloader.take_up_drawings()
        self._attended = run, reloader
        if self._signalled:
            self._on_hangup()
        if self._listener is None:
            yield
            return
        from pipeline.web.server import serving

        def console() -> Console:
            from pipeline.web.console import LiveConsole

            return LiveConsole(run, reloader)

        # Loading holds the interpreter for most of a second. Files can wait that out; cameras cannot.
        with closing(self._listener), serving(self._listener, console, load_now=bool(run.cameras)):
            yield
        log.info(
            "The console closes with the run. `scenewatch serve %s` opens it again.",
            shlex.quote(str(run.out)),
        )

    def _on_hangup(self, *_: object) -> None:
        if self._attended is None:
            self._signalled = True
        elif self._had_terminal and not os.isatty(2):  # The signal's first meaning: the terminal was closed.
            self._attended[0].stop()
        else:
            threading.Thread(target=self._attended[1].reload, name="reload", daemon=True).start()
