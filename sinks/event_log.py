"""`events.jsonl`: a copy of the store's events that stays whole through any crash."""

import json
import mmap
from pathlib import Path

from sinks.errors import writing
from sinks.store import Store

LOG_NAME = "events.jsonl"
_ROTATED_KEPT = 9


class EventLog:
    def __init__(self, store: Store, rotate_bytes: int | None = None) -> None:
        self._store = store
        self._rotate_bytes = rotate_bytes
        self._path = store.path.with_name(LOG_NAME)
        with writing(self._path):
            self._path.touch()
            last_id = next(filter(None, map(_mend, [self._path, *self._rotated()[-1:]])), None)
        self._position = (store.position_of(last_id) if last_id else None) or 0
        self.catch_up()

    def catch_up(self) -> None:
        """Append whatever the store has gained."""
        while rows := self._store.after(self._position, 2000):
            with writing(self._path):
                with self._path.open("ab") as file:
                    file.write("".join(f"{body}\n" for _, body in rows).encode())
                    size = file.tell()
                self._position = rows[-1][0]
                if self._rotate_bytes and size >= self._rotate_bytes:
                    self._rotate()

    def close(self) -> None:
        """Drop the half line that a full disk leaves."""
        with writing(self._path):
            if self._path.exists():
                _mend(self._path)

    def _rotated(self) -> list[Path]:
        return sorted(self._path.parent.glob(f"events.{'[0-9]' * 12}.jsonl"))

    def _rotate(self) -> None:
        self._path.rename(self._path.with_name(f"events.{self._position:012d}.jsonl"))
        self._path.touch()
        for old in self._rotated()[:-_ROTATED_KEPT]:
            old.unlink()


def _mend(path: Path) -> str | None:
    """Cut the file back to its last whole event, and return that event's id."""
    end, event_id = path.stat().st_size, None
    if not end:
        return None
    with path.open("r+b") as file:
        with mmap.mmap(file.fileno(), 0) as data:
            end = data.rfind(b"\n") + 1
            while end and event_id is None:
                start = data.rfind(b"\n", 0, end - 1) + 1
                try:
                    event_id = json.loads(data[start:end])["id"]
                except (ValueError, KeyError, TypeError):
                    end = start
        file.truncate(end)
    return event_id
