"""`scenewatch run`."""

import logging
import os
import shlex
import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from pipeline.batch.transports.spawning import spawn_ahead
from pipeline.cli.attendant import Attendant
from pipeline.cli.deliver import KafkaOption, TopicOption
from pipeline.cli.logs import LogFormat, LogFormatOption, VerboseOption, start_logging
from pipeline.cli.serve import WebOption
from pipeline.cli.signals import on_stop_signals
from pipeline.errors import UsageError
from pipeline.startup import importing_the_engine

if TYPE_CHECKING:
    from pipeline.config.settings import Settings

log = logging.getLogger(__name__)


def run(
    sources: Annotated[
        list[str] | None,
        Argument(metavar="SOURCE", help="Videos, images, folders, globs or camera URLs."),
    ] = None,
    config: Annotated[
        Path | None, Option("--config", "-c", help="A YAML config. Options override it.")
    ] = None,
    model: Annotated[str | None, Option(help="A name, a hub id or a path.", show_default="yolo11n")] = None,
    out: Annotated[
        Path | None,
        Option(help="The results folder. One that exists is continued.", show_default="under runs/"),
    ] = None,
    classes: Annotated[
        str | None, Option(metavar="car,truck", help="The classes to track.", show_default="all")
    ] = None,
    line: Annotated[
        list[str] | None, Option(metavar="NAME=X1,Y1,X2,Y2", help="Count crossings. Pixels, or fractions.")
    ] = None,
    zone: Annotated[
        list[str] | None, Option(metavar="NAME=X1,Y1,...", help="Report entries, exits and dwelling.")
    ] = None,
    mask: Annotated[
        list[str] | None, Option(metavar="NAME=X1,Y1,...", help="Ignore what is centred in an area.")
    ] = None,
    every_frame: Annotated[bool, Option("--every-frame", help="Run the detector on every frame.")] = False,
    video: Annotated[
        bool | None,
        Option("--video/--no-video", help="Annotated video.", show_default="for up to an hour of files"),
    ] = None,
    mot: Annotated[bool, Option("--mot", help="Write tracks as MOTChallenge text.")] = False,
    kafka: KafkaOption = None,
    topic: TopicOption = None,
    duration: Annotated[
        float | None, Option(metavar="SECONDS", help="Stop each source after this much footage.")
    ] = None,
    join: Annotated[bool, Option("--join", help="Take each camera's segments as one source.")] = False,
    watch: Annotated[
        bool, Option("--watch", help="Keep running, and take files as they are finished.")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="List the files, and estimate the time and disk use.")
    ] = False,
    workers: Annotated[
        int | None, Option(metavar="N", help="Processes for files.", show_default="one for every two cores")
    ] = None,
    ray: Annotated[
        str | None, Option(metavar="local|ADDRESS", help="Spread files over a Ray cluster.")
    ] = None,
    timezone: Annotated[
        str | None, Option(metavar="Europe/London", help="The zone of the cameras' clocks, and of reports.")
    ] = None,
    web: WebOption = None,
    runtime: Annotated[str | None, Option(metavar="auto|openvino|torch", help="What runs the model.")] = None,
    device: Annotated[
        str | None,
        Option(metavar="cpu|cuda[:N]", help="Where it runs.", show_default="a GPU if there is one"),
    ] = None,
    precision: Annotated[
        str | None, Option(metavar="auto|int8|bf16|f16|f32", help="The model's arithmetic.")
    ] = None,
    log_format: LogFormatOption = LogFormat.plain,
    verbose: VerboseOption = False,
) -> None:
    """Detect, track and count in videos, images and cameras."""
    start_logging(log_format, verbose)
    for source in () if config else sources or ():
        if "://" not in source and source.lower().endswith((".yaml", ".yml")):
            raise UsageError(f"{source} is a config, not footage. Put -c before it.")
    from pipeline.config.loading import load_settings

    options = {
        "sources": sources or None,
        "model": model,
        "out": out,
        "classes": classes,
        "lines": named_shapes("line", line),
        "zones": named_shapes("zone", zone),
        "masks": named_shapes("mask", mask),
        "every_frame": every_frame or None,
        "video": video,
        "mot": mot or None,
        "kafka": None if kafka is None else {"servers": kafka},
        "duration": duration,
        "join": join or None,
        "watch": watch or None,
        "workers": workers,
        "ray": ray,
        "timezone": timezone,
        "runtime": runtime,
        "device": device,
        "precision": precision,
    }
    configured = load_settings(config, options)
    settings = configured.with_topic(topic)
    if dry_run:
        from pipeline.cli.forecast import print_forecast
        from pipeline.engine.dry_run import forecast

        print_forecast(forecast(settings, config))
        return

    attendant = Attendant(configured, config, options, web)
    # A supervisor's request during start-up is kept until there is a run to stop.
    early_requests: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _: early_requests.append(number))
    if _will_need_workers(settings):
        spawn_ahead()
    with importing_the_engine():
        from pipeline.cli.display import print_summary, showing_progress
        from pipeline.engine.run import Run

    with Run(settings, config) as job:
        on_stop_signals(job.stop, insist=lambda: job.stop(deliver=False))
        if early_requests:
            job.stop()
        if job.has_cameras or job.watches:
            start_logging(log_format, verbose, timed=True)
            log.info("Results go to %s.", job.out)
        with attendant.beside(job), showing_progress(job, enabled=log_format is LogFormat.plain):
            job.wait()
    if log_format is LogFormat.plain:
        print_summary(job.summary, job.out)
    else:
        log.info("Finished. Results: %s", job.out)
    if not job.ok and any(each.status == "interrupted" and not each.camera for each in job.records.values()):
        log.info("To carry on, run the same command with --out %s.", shlex.quote(str(job.out)))
    raise typer.Exit(0 if job.ok else 1)


def _will_need_workers(settings: "Settings") -> bool:
    """A guess, made before anything heavy is loaded, so that a worker can load meanwhile."""
    paths = [Path(source.input) for source in settings.sources if "://" not in source.input]
    several = len(paths) > 1 or any(os.path.isdir(path) or "*" in path.name for path in paths)  # noqa: PTH112
    return (several or bool(settings.workers)) and not (
        settings.ray or settings.watch or settings.workers == 0
    )


def named_shapes(option: str, values: list[str] | None) -> dict[str, str] | None:
    shapes: dict[str, str] = {}
    for value in values or ():
        name, _, points = value.rpartition("=")
        if not name:
            raise UsageError(f"--{option} {value} has no name. Write it as --{option} NAME={points}.")
        if name in shapes:
            raise UsageError(f"--{option} {name} is given twice. Give each its own name.")
        shapes[name] = points
    return shapes or None
