"""`scenewatch serve`."""

import threading
from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Option

from pipeline.cli.logs import LogFormat, LogFormatOption, start_logging
from pipeline.cli.results_folder import FolderArgument, open_store
from pipeline.cli.signals import on_stop_signals

WebOption = Annotated[
    str | None,
    Option(
        metavar="[HOST:]PORT", help="Serve the console. Any host but this machine's loopback needs a token."
    ),
]


def serve(
    folder: FolderArgument,
    config: Annotated[
        Path | None,
        Option("--config", "-c", help="Save drawn rules in this config.", show_default="DIR/rules.yaml"),
    ] = None,
    web: WebOption = "8080",
    log_format: LogFormatOption = LogFormat.plain,
) -> None:
    """Open a results folder in the console: review its events, and draw rules to replay."""
    start_logging(log_format)
    from pipeline.config.document import Document
    from pipeline.startup import importing_the_engine
    from pipeline.web.access import listen
    from pipeline.web.server import serving

    open_store(folder).close()
    if config:
        Document(config)
    with closing(listen(web or "")) as listener:
        with importing_the_engine():
            from pipeline.web.console import Console

        stop = threading.Event()
        on_stop_signals(stop.set, insist=stop.set)
        with serving(listener, lambda: Console(folder, config)):
            while not stop.wait(0.5):  # On Windows, signals cannot end a wait.
                pass
