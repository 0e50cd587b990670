"""`scenewatch train`."""

import time
from pathlib import Path
from typing import Annotated, Any

import typer

from detectors.errors import DetectorError
from pipeline.cli.model_options import Data, Device, SkipBad


def train(
    architecture: Annotated[str, typer.Argument(help="A name from `scenewatch models`.", metavar="ARCH")],
    data: Data,
    out: Annotated[Path, typer.Option(help="Where the results go. An unfinished run there is continued.")],
    epochs: Annotated[int | None, typer.Option(min=1, help="Stop after this many epochs.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Stop after this many optimiser steps.")] = None,
    minutes: Annotated[float | None, typer.Option(help="Fit the whole run into this time.")] = None,
    size: Annotated[int | None, typer.Option(help="Input size in pixels. By default the paper's.")] = None,
    batch: Annotated[int | None, typer.Option(help="Pictures in one pass, over all devices.")] = None,
    classes: Annotated[
        str, typer.Option(help="Learn only these, such as car,truck.", show_default=False)
    ] = "",
    init: Annotated[
        Path | None, typer.Option(help="Start from this checkpoint, or from `site` or `at-ffrcnn`.")
    ] = None,
    recipe: Annotated[Path | None, typer.Option(help="A YAML file of switches and recipe values.")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Change a switch or a recipe value. Repeatable."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="Sets the first weights and the batches.")] = 0,
    device: Device = "auto",
    skip_bad: SkipBad = False,
) -> None:
    """Train `site`, a paper model or its baseline on labelled pictures, and write OUT/best.safetensors."""
    started = time.monotonic()
    from detectors.paper.catalogue import shipped_weights
    from detectors.training import hardware, start
    from detectors.training.job import Job

    if minutes is not None and not 0 < minutes < float("inf"):
        raise DetectorError(f"--minutes cannot be {minutes:g}. Give a number above 0.")
    values = dict(map(_parse_setting, settings or []))
    values |= {name: value for name, value in (("size", size), ("batch", batch)) if value is not None}
    job = Job(
        architecture.lower(),
        data,
        out,
        epochs=epochs,
        steps=steps,
        minutes=minutes,
        settings=values,
        recipe=recipe,
        classes=tuple(name.strip() for name in classes.split(",") if name.strip()),
        init=init and (shipped_weights(str(init).lower()) or init),
        seed=seed,
        device=device,
        skip_bad=skip_bad,
    )
    hardware.keep_freed_memory()
    if not start.train(job, started=started).finished:
        raise typer.Exit(1)


def _parse_setting(text: str) -> tuple[str, Any]:
    import yaml

    name, equals, value = text.partition("=")
    try:
        if equals:
            is_bare_list = "," in value and not value.lstrip().startswith(("[", "{"))
            return name.strip(), yaml.safe_load(f"[{value}]" if is_bare_list else value)
    except yaml.YAMLError:
        pass
    raise DetectorError(f"Cannot read --set {text!r}. Write NAME=VALUE, such as --set box_loss=giou.")
