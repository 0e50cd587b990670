"""`events.jsonl`: a copy of the store's events that stays whole through any crash."""

import json
import mmap
import os
import time
from bisect import bisect
from itertools import accumulate
from pathlib import Path

from sinks.errors import writing
from sinks.store import Store

LOG_NAME = "events.jsonl"
_ROTATED_NAMES = f"events.{'[0-9]' * 12}.jsonl"
"""Numbered by the position of their last event."""
_DAY_S = 86_400


class EventLog:
    def __init__(self, store: Store, rotate_bytes: int | None = None, daily: bool = False) -> None:
        """With `daily`, no file spans two days, so that retention can delete whole files."""
        self._store = store
        self._rotate_bytes = rotate_bytes
        self._daily = daily
        self._path = store.path.with_name(LOG_NAME)
        with writing(self._path):
            last_id = _mend(self._path)
        last_line = store.position_of(last_id) if last_id else None
        self._position = max(last_line or 0, store.mark("rotated"), store.mark("expired"))
        self.catch_up()

    def catch_up(self) -> None:
        """Append whatever the store has gained."""
        while rows := self._store.after(self._position, 2000):
            with writing(self._path):
                lines = [f"{body}\n".encode() for _, body in rows]
                room = self._room(len(lines[0]))
                count = (
                    len(lines) if room is None else max(1, bisect(list(accumulate(map(len, lines))), room))
                )
                with self._path.open("ab") as file:
                    file.write(b"".join(lines[:count]))
            self._position = rows[count - 1][0]

    def drop_expired(self) -> None:
        """Delete the files that hold nothing but what retention has passed."""
        expired = self._store.mark("expired")
        with writing(self._path):
            if self._position <= expired and self._path.exists() and self._path.stat().st_size:
                self._rotate()
            for path in self._path.parent.glob(_ROTATED_NAMES):
                if int(path.name.split(".")[1]) <= expired:
                    path.unlink()

    def close(self) -> None:
        """Drop the half line that a full disk leaves."""
        with writing(self._path):
            _mend(self._path)

    def _room(self, needed: int) -> int | None:
        """The bytes left in the file, after starting a new one if that is due."""
        status = self._path.stat() if self._path.exists() else None
        size = status.st_size if status else 0
        stale = status and self._daily and status.st_mtime // _DAY_S != time.time() // _DAY_S
        if size and (stale or (self._rotate_bytes and size + needed > self._rotate_bytes)):
            self._rotate()
            size = 0
        return self._rotate_bytes and self._rotate_bytes - size

    def _rotate(self) -> None:
        with self._path.open("ab") as file:
            os.fsync(file.fileno())  # Only the current file is ever repaired from the store.
        self._store.raise_mark("rotated", self._position)
        self._path.replace(self._path.with_name(f"events.{self._position:012d}.jsonl"))
        self._path.touch()


def _mend(path: Path) -> str | None:
    """Cut the file back to its last whole event, and return that event's id."""
    event_id = None
    with path.open("a+b") as file:
        if not (size := file.tell()):
            return None
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            end = data.rfind(b"\n") + 1
            while end and event_id is None:
                start = data.rfind(b"\n", 0, end - 1) + 1
                try:
                    event_id = str(json.loads(data[start:end])["id"])
                except (ValueError, KeyError, TypeError):
                    end = start
        if end < size:
            file.truncate(end)
    return event_id
