"""The `scenewatch` command."""

import io
import logging
import sys

import typer

from detectors.errors import DetectorError
from pipeline.cli.deliver import deliver
from pipeline.cli.evaluate import evaluate
from pipeline.cli.events import events
from pipeline.cli.export import export
from pipeline.cli.label import label
from pipeline.cli.logs import start_logging
from pipeline.cli.models import models
from pipeline.cli.probe import probe
from pipeline.cli.run import run
from pipeline.cli.train import train
from pipeline.errors import SourceError, UsageError
from sinks.errors import OutputError

log = logging.getLogger(__name__)

app = typer.Typer(
    help="Video analytics: cameras and files in; tracks, counts, events and annotated video out.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # Rich tracebacks can show locals, and so passwords.
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(run)
app.command()(probe)
app.command()(events)
app.command()(deliver)
app.command()(train)
app.command("eval")(evaluate)
app.command()(export)
app.command()(models)
app.command()(label)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Names may not fit the terminal's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    start_logging()
    try:
        app(prog_name="scenewatch")
    except (UsageError, DetectorError) as error:
        log.error("%s", error)
        sys.exit(2)
    except (OutputError, SourceError) as error:
        log.error("%s", error)
        sys.exit(1)
    except Exception:  # Through the log, so that JSON logs stay JSON.
        log.exception("Scenewatch stopped on a fault of its own. What was stored is safe.")
        sys.exit(1)
