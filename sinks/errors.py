"""Errors that users can fix. Each message is one line with the cause and the remedy."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path


class OutputError(Exception):
    """Results cannot be written or read."""


def writing(path: Path) -> AbstractContextManager[None]:
    """Turn a failure of the disk under `path` into an `OutputError`."""
    return _explaining(
        "write",
        path,
        "Free some space or fix the permissions, then run the same command again; what was stored is safe.",
    )


def reading(path: Path) -> AbstractContextManager[None]:
    return _explaining("read", path, "Check the permissions, and that the disk has free space.")


@contextmanager
def _explaining(action: str, path: Path, remedy: str) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        cause = getattr(error, "strerror", None) or error
        raise OutputError(f"Cannot {action} {path}: {cause}. {remedy}") from error
    except sqlite3.DatabaseError as error:
        if type(error) is not sqlite3.DatabaseError:  # Its other subclasses mean a mistake in a query.
            raise
        raise OutputError(
            f"{path} is damaged, or is not an event store ({error}). Restore it, or use another folder."
        ) from error
