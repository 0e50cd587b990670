"""The `scenewatch` command."""

import io
import logging
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from detectors.errors import DetectorError
from pipeline.cli.deliver import deliver
from pipeline.cli.doctor import doctor
from pipeline.cli.evaluate import evaluate
from pipeline.cli.events import events
from pipeline.cli.export import export
from pipeline.cli.init import init, schema
from pipeline.cli.label import label
from pipeline.cli.logs import start_logging
from pipeline.cli.models import models
from pipeline.cli.probe import probe
from pipeline.cli.replay import replay
from pipeline.cli.report import report
from pipeline.cli.run import run
from pipeline.cli.serve import serve
from pipeline.cli.train import train
from pipeline.errors import SourceError, UsageError
from pipeline.startup import use_one_blas_thread
from sinks.errors import OutputError

log = logging.getLogger(__name__)


class _Command(TyperCommand):
    def format_help(self, context: Any, formatter: Any) -> None:
        for option in self.get_params(context):
            if getattr(option, "is_flag", False):  # Typer shows `<bool>`, as if a flag took a value.
                option.metavar = ""
        super().format_help(context, formatter)


app = typer.Typer(
    help="Video analytics: cameras and files in; tracks, counts, events and annotated video out.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # Rich tracebacks can show locals, and so passwords.
    context_settings={"help_option_names": ["-h", "--help"]},
)
_COMMANDS: dict[str, list[Callable[..., None]]] = {
    "Analyse": [run, probe],
    "Results": [serve, report, replay, events, deliver],
    "Models": [models, train, evaluate, export, label],
    "Set up": [init, schema, doctor],
}
for group, commands in _COMMANDS.items():
    for command in commands:
        app.command("eval" if command is evaluate else None, cls=_Command, rich_help_panel=group)(command)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"scenewatch {version('scenewatch')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Names may not fit the terminal's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    use_one_blas_thread()
    start_logging()
    try:
        app(prog_name="scenewatch")
    except (UsageError, DetectorError) as error:
        log.error("%s", error)
        sys.exit(2)
    except (OutputError, SourceError) as error:
        log.error("%s", error)
        sys.exit(1)
    except Exception as error:  # Through the log, so that JSON logs stay JSON.
        from pipeline.checkup import import_remedy

        if remedy := import_remedy(error):
            log.error("%s", remedy)
        else:
            log.exception("Scenewatch stopped on a fault of its own. What was stored is safe.")
        sys.exit(1)
