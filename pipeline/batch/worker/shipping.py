"""Outputs that are written on one machine, and belong in the results folder of another."""

import os
from collections.abc import Callable
from pathlib import Path

from pipeline.batch.messages import FilePart, Message
from pipeline.engine.stream import Batch
from sinks.errors import reading, writing
from sinks.evidence.folder import MEDIA_FOLDER

_PART_BYTES = 4_000_000


class Shipper:
    """Sends evidence as it appears, since stored events name it, and all else before the last batch."""

    def __init__(self, folder: Path, post: Callable[[Message], None]) -> None:
        self.folder = folder
        self._post = post

    def hand_over(self, batch: Batch) -> None:
        files = self.folder.rglob("*") if batch.last else (self.folder / MEDIA_FOLDER).glob("*/[!.]*")
        for path in [path for path in files if path.is_file()]:
            with reading(path), path.open("rb") as file:
                name, size = path.relative_to(self.folder).as_posix(), path.stat().st_size
                for offset in range(0, size or 1, _PART_BYTES):
                    self._post(FilePart(name, offset, file.read(_PART_BYTES), offset + _PART_BYTES >= size))
            path.unlink()
        self._post(batch)


def receive(part: FilePart, out: Path) -> None:
    """A file appears whole or not at all."""
    path = out / part.path
    partial = path.with_name(f".{path.name}.arriving")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("ab" if part.offset else "wb") as file:
            file.write(part.data)
            if part.last:
                file.flush()
                os.fsync(file.fileno())
        if part.last:
            partial.replace(path)
