"""Which results folder a run uses."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

from pipeline.config.address import Address
from pipeline.config.settings import Settings
from pipeline.errors import UsageError
from pipeline.planning.inputs import Input
from pipeline.results.folder import RUNS


def chosen_folder(settings: Settings, inputs: Sequence[Input], config: Path | None) -> Path | None:
    """`--out`, or None for a new folder.

    A run with no end gets the same folder for the same command, so that a restart carries on.
    """
    if settings.out:
        if re.match(r"\w\w+:[/\\]", str(settings.out)):
            raise UsageError("--out cannot be a URL. Give a folder on this machine, and copy it afterwards.")
        return settings.out.expanduser()
    cameras = [found.location for found in inputs if isinstance(found.location, Address)]
    if cameras:
        first = min(cameras, key=lambda camera: camera.shown)
        identity, title = " ".join(sorted(camera.shown for camera in cameras)), first.default_name[:40]
    elif settings.watch:
        identity, title = " ".join(sorted(source.input for source in settings.sources)), "watch"
    else:
        return None
    if config:
        identity, title = str(config.resolve()) + ("" if cameras else identity), config.stem
    return RUNS / f"{title}-{hashlib.sha256(identity.encode(errors='replace')).hexdigest()[:8]}"
