"""`scenewatch init` and `scenewatch schema`: starting a config."""

import json
import shlex
from enum import StrEnum
from importlib import resources
from pathlib import Path
from typing import Annotated

import typer

from pipeline.errors import UsageError


class Use(StrEnum):
    road = "road"
    foggy_road = "foggy-road"
    construction_site = "construction-site"
    cameras = "cameras"


def init(
    use: Annotated[Use, typer.Argument(case_sensitive=False, help="What the camera watches.")],
    file: Annotated[Path | None, typer.Argument(help="Where to write it.", show_default="USE.yaml")] = None,
) -> None:
    """Write a commented config to start from."""
    name = f"{use}.yaml"
    file = (file or Path()).expanduser()
    file = file / name if file.is_dir() else file
    quoted = shlex.quote(str(file))
    text = resources.files("configs").joinpath(name).read_text(encoding="utf-8")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("x", encoding="utf-8") as config:
            config.write(text.replace(f"configs/{name}", quoted if quoted.isprintable() else name))
    except OSError as error:
        raise UsageError(f"Cannot create {file}: {error.strerror}. Give another file name.") from None
    source = "" if use is Use.cameras else " SOURCE"
    typer.echo(f"Wrote {file}. Next: scenewatch run{source} -c {quoted}")


def schema() -> None:
    """Print the JSON Schema of configs, for an editor."""
    from pipeline.config.schema import config_schema

    typer.echo(json.dumps(config_schema(), indent=2))
