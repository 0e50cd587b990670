"""`scenewatch replay`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from pipeline.cli.results_folder import FolderArgument, known_sources, open_store
from pipeline.cli.run import named_shapes
from pipeline.cli.signals import on_stop_signals
from pipeline.errors import UsageError
from pipeline.startup import collect_rarely

_AS_RUN = "Only to repeat the run's, over a config's."


def replay(
    folder: FolderArgument,
    config: Annotated[
        Path | None, Option("--config", "-c", help="The new rules.", show_default="those of the run")
    ] = None,
    line: Annotated[list[str] | None, Option(metavar="NAME=X1,Y1,X2,Y2", help="Add or move a line.")] = None,
    zone: Annotated[list[str] | None, Option(metavar="NAME=X1,Y1,...", help="Add or move a zone.")] = None,
    out: Annotated[Path | None, Option(help="A new folder.", show_default="DIR/replays/1, 2, ...")] = None,
    source: Annotated[list[str] | None, Option(metavar="NAME,...", help="Only these sources.")] = None,
    timezone: Annotated[str | None, Option(metavar="Europe/London", help="As for run.")] = None,
    classes: Annotated[str | None, Option(metavar="car,truck", help=_AS_RUN)] = None,
    mask: Annotated[list[str] | None, Option(metavar="NAME=X1,Y1,...", help=_AS_RUN)] = None,
    model: Annotated[str | None, Option(help=_AS_RUN)] = None,
) -> None:
    """Apply new lines, zones and other rules to a run's stored tracks, without decoding the footage again."""
    shapes = {
        "lines": named_shapes("line", line),
        "zones": named_shapes("zone", zone),
        "masks": named_shapes("mask", mask),
    }
    options = shapes | {"timezone": timezone, "classes": classes, "model": model}
    with open_store(folder) as store:
        if not (config or any(options.values())):
            raise UsageError("There is nothing new to apply. Give -c CONFIG, --line or --zone.")
        collect_rarely()
        from pipeline.cli.display import print_summary
        from pipeline.replay.job import Replay

        job = Replay(store, config, options, out and out.expanduser(), known_sources(store, source))
        on_stop_signals(job.stop, job.stop)
        summary = job.run()
    print_summary(summary, job.out)
    raise typer.Exit(0 if all(each["status"] in ("ok", "partial") for each in summary["sources"]) else 1)
