"""Choosing the results folder, and keeping a second process out of it."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from pipeline.errors import UsageError
from pipeline.sources.address import Address
from sinks.event_log import LOG_NAME
from sinks.store import STORE_NAME
from sinks.summary import SUMMARY_NAME

if TYPE_CHECKING:  # Commands that only claim a folder need not load the analysis.
    from pipeline.config.settings import Settings
    from pipeline.engine.inputs import Input

_RUNS = Path("runs")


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
    return _RUNS / f"{title}-{hashlib.sha256(identity.encode(errors='replace')).hexdigest()[:8]}"


def new_folder() -> Path:
    stamp = datetime.now().strftime("%Y-%m-%d-%H%M%S")
    for number in count(1):
        folder = _RUNS / (stamp if number == 1 else f"{stamp}-{number}")
        try:
            folder.mkdir(parents=True)
            break
        except FileExistsError:
            continue
        except OSError as error:
            raise UsageError(
                f"Cannot create {folder}: {error.strerror}. Give --out a writable folder."
            ) from error
    return folder


def claim(folder: Path) -> FileLock:
    """Create the folder and lock it. The system frees the lock when the process ends, however it ends."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / STORE_NAME).exists():
            for name in (LOG_NAME, SUMMARY_NAME):
                if (folder / name).exists():
                    raise UsageError(
                        f"{folder} has a {name} but no {STORE_NAME} to continue. Give a new --out."
                    )
        lock = FileLock(folder / ".lock", thread_local=False)
        lock.acquire(timeout=0)
    except Timeout:
        raise UsageError(
            f"Another Scenewatch process is using {folder}. Stop it, or give another --out."
        ) from None
    except OSError as error:
        raise UsageError(
            f"Cannot use {folder} for results: {error.strerror}. Give --out a writable folder."
        ) from error
    return lock
