"""Making a results folder, and keeping a second process out of it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from pipeline.errors import UsageError
from sinks.store import STORE_NAME
from sinks.text.event_log import LOG_NAME
from sinks.text.summary import SUMMARY_NAME

RUNS = Path("runs")


@contextmanager
def usable(folder: Path) -> Iterator[None]:
    """Turns the system's refusal of a results folder into advice."""
    try:
        yield
    except OSError as error:
        raise UsageError(
            f"Cannot use {folder} for results: {error.strerror}. Give --out a writable folder."
        ) from error


def new_folder() -> Path:
    stamp = datetime.now().strftime("%Y-%m-%d-%H%M%S")
    with usable(RUNS):
        RUNS.mkdir(exist_ok=True)
        for number in count(1):
            folder = RUNS / (stamp if number == 1 else f"{stamp}-{number}")
            with suppress(FileExistsError):
                folder.mkdir()
                break
    return folder


def claim(folder: Path) -> FileLock:
    """Create the folder and lock it. The system frees the lock when the process ends, however it ends."""
    with usable(folder):
        folder.mkdir(parents=True, exist_ok=True)
        for name in () if (folder / STORE_NAME).exists() else (LOG_NAME, SUMMARY_NAME):
            if (folder / name).exists():
                raise UsageError(f"{folder} has a {name} but no {STORE_NAME} to continue. Give a new --out.")
        lock = FileLock(folder / ".lock", thread_local=False)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise UsageError(
                f"Another Scenewatch process is using {folder}. Stop it, or give another --out."
            ) from None
    return lock
