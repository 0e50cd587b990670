"""A fragmented MP4 that several encoders write in turn."""

import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import IO


class Appender:
    """What a muxer writes to. Only the first muxer's header is kept."""

    def __init__(self, file: IO[bytes]) -> None:
        self.muted = False
        self._file = file

    def write(self, data: bytes) -> int:
        if not self.muted:
            self._file.write(data)
            self._file.flush()
        return len(data)


def append_index(path: Path) -> None:
    """Add the `mfra` box, without which some players cannot seek."""
    with path.open("r+b") as file:
        length = file.seek(0, os.SEEK_END)
        entries = [
            struct.pack(">QQBBB", _start_time(file, start, end), start, 1, 1, 1)
            for kind, start, end in _boxes(file, 0, length)
            if kind == b"moof"
        ]
        table = _box(b"tfra", struct.pack(">B3xIII", 1, 1, 0, len(entries)) + b"".join(entries))
        file.seek(length)
        file.write(_box(b"mfra", table + _box(b"mfro", struct.pack(">4xI", len(table) + 24))))


def _start_time(file: IO[bytes], start: int, end: int) -> int:
    for wanted in (b"traf", b"tfdt"):
        _, start, end = next(box for box in _boxes(file, start + 8, end) if box[0] == wanted)
    file.seek(start + 12)
    return int.from_bytes(file.read(end - start - 12))


def _boxes(file: IO[bytes], start: int, end: int) -> Iterator[tuple[bytes, int, int]]:
    while start + 8 <= end:
        file.seek(start)
        size, kind = struct.unpack(">I4s", file.read(8))
        if size < 8 or start + size > end:
            return
        yield kind, start, start + size
        start += size


def _box(kind: bytes, content: bytes) -> bytes:
    return struct.pack(">I4s", len(content) + 8, kind) + content
