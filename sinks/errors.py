"""Errors that users can fix. Each message is one line with the cause and the remedy."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class OutputError(Exception):
    """Results cannot be written or read."""


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure of the disk under `path` into an `OutputError`."""
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        cause = getattr(error, "strerror", None) or error
        raise OutputError(
            f"Cannot write {path}: {cause}. Free some space or fix the permissions, then run the same command "
            "again; what was stored is safe."
        ) from error
