"""Keeping a growing file in step with a checkpoint."""

import os
import zlib
from pathlib import Path
from typing import IO

from sinks.errors import writing

_TAIL_BYTES = 4096

FileMark = tuple[int, int]
"""A file's length, and a checksum of its last bytes."""


class CheckpointError(Exception):
    """State cannot be saved, or a saved state cannot be used. The source is then analysed from its start."""


def mark_of(path: Path) -> FileMark:
    """Flush the file first."""
    with writing(path), path.open("rb") as file:
        return _mark_at(file, file.seek(0, os.SEEK_END))


def cut_back(path: Path, mark: FileMark) -> None:
    """Drop what was written after the mark. Raises `CheckpointError` if this is no longer that file."""
    with writing(path):
        if not path.is_file():
            raise CheckpointError(f"{path.name} is missing")
        with path.open("r+b") as file:
            if file.seek(0, os.SEEK_END) < mark[0] or _mark_at(file, mark[0]) != mark:
                raise CheckpointError(f"{path.name} has changed")
            file.truncate(mark[0])


def _mark_at(file: IO[bytes], length: int) -> FileMark:
    start = file.seek(max(0, length - _TAIL_BYTES))
    return length, zlib.crc32(file.read(length - start))
