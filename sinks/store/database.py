"""Opening the store, and committing events to it."""

import json
import os
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from sinks.errors import OutputError, reading, writing
from sinks.event import Event
from sinks.store.schema import APPLICATION_ID, FORMAT_VERSION, SCHEMA

STORE_NAME = "events.db"
_WAL_KEPT_BYTES = 16_000_000
Mark = Literal["rotated", "expired"]
"""The last position that has left `events.jsonl`, and the last that retention has passed."""
_WRITING = threading.RLock()
"""Before 3.51.3, SQLite can corrupt a file if one connection commits while another starts a checkpoint.

Checkpoints are part of commits, and only the process that has claimed a folder writes, so this rules it out.
"""


class StoredEvent(NamedTuple):
    position: int
    source: str
    body: str


class Segment(NamedTuple):
    """One file of a joined source."""

    source: str
    position: int
    path: str
    digest: str
    media_s: float
    problem: str | None


class Store:
    """One connection, for one thread at a time. Open another for each thread or process."""

    def __init__(self, folder: Path, create: bool = False, durable: bool = True) -> None:
        """Unless `durable`, a power cut may undo this connection's last commits, which then need no fsync."""
        self.path = folder / STORE_NAME
        with ExitStack() as on_failure, (writing if create else reading)(self.path):
            if not create and not self.path.is_file():
                raise self._absent()
            self._connection = sqlite3.connect(self._uri(), timeout=30, check_same_thread=False, uri=True)
            on_failure.callback(self.close)
            self._connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            self._connection.execute("PRAGMA fullfsync = ON")  # On macOS, fsync stops at the drive's cache.
            self._connection.execute(f"PRAGMA journal_size_limit = {_WAL_KEPT_BYTES}")
            self._prepare(create)
            on_failure.pop_all()

    def _uri(self) -> str:
        # An archive that nobody has open is read as it is, since SQLite could not put its lock file there.
        archived = not os.access(self.path.parent, os.W_OK) and not Path(f"{self.path}-wal").exists()
        return self.path.absolute().as_uri() + "?immutable=1" * archived

    def _prepare(self, create: bool) -> None:
        if not self.value("SELECT count(*) FROM sqlite_master"):
            if not create:
                raise self._absent()
            self._connection.execute("PRAGMA journal_mode = WAL")
            self._connection.executescript(SCHEMA)
        if self.value("PRAGMA application_id") != APPLICATION_ID:
            raise OutputError(f"{self.path} is another program's database. Use another folder.")
        if self.value("PRAGMA user_version") > FORMAT_VERSION:
            raise OutputError(f"{self.path} was written by a newer Scenewatch. Upgrade to open it.")

    def _absent(self) -> OutputError:
        return OutputError(
            f"{self.path.parent} holds no results in an {STORE_NAME}. Give the --out folder of a run."
        )

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with _WRITING, writing(self.path), self._connection:
            yield self._connection

    def freeze(self) -> None:
        """Until it is closed, this connection sees nothing that is committed after its next query."""
        self.rows("BEGIN")

    def rows(self, query: str, parameters: Sequence[Any] | Mapping[str, Any] = ()) -> list[Any]:
        """All at once, because a cursor left open would keep the write-ahead log growing."""
        with reading(self.path):
            return self._connection.execute(query, parameters).fetchall()

    def value(self, query: str, parameters: Sequence[Any] | Mapping[str, Any] = ()) -> Any:
        rows = self.rows(query, parameters)
        return rows[0][0] if rows else None

    def commit(
        self,
        events: Sequence[Event],
        records: Mapping[str, Mapping[str, Any]],
        checkpoints: Mapping[str, bytes] | None = None,
        segments: Sequence[Segment] = (),
    ) -> None:
        """Add events, together with the state of the sources that they leave behind.

        An empty checkpoint drops the source's earlier one.
        """
        with self.transaction() as connection:
            connection.executemany(
                "INSERT INTO events (id, source, type, rule, label, time, media_s, body) "
                "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                [(e.id, e.source, e.type, e.rule, e.label, e.time, e.media_s, e.to_json()) for e in events],
            )
            connection.executemany(
                "INSERT INTO sources VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET record = excluded.record",
                [(name, json.dumps(record)) for name, record in records.items()],
            )
            for name, state in (checkpoints or {}).items():
                connection.execute("DELETE FROM checkpoints WHERE source = ?", (name,))
                if state:
                    connection.execute("INSERT INTO checkpoints VALUES (?, ?)", (name, state))
            connection.executemany(
                "REPLACE INTO segments VALUES (?, ?, CAST(? AS TEXT), ?, ?, CAST(? AS TEXT))",
                [
                    # File names need not be valid Unicode.
                    (source, position, os.fsencode(path), digest, media_s, problem and os.fsencode(problem))
                    for source, position, path, digest, media_s, problem in segments
                ],
            )

    def checkpoint(self, source: str) -> bytes | None:
        return self.value("SELECT state FROM checkpoints WHERE source = ?", (source,))

    def segments(self, source: str) -> list[Segment]:
        query = (
            "SELECT position, CAST(path AS BLOB), digest, media_s, CAST(problem AS BLOB) "
            "FROM segments WHERE source = ? ORDER BY position"
        )
        return [
            Segment(source, position, os.fsdecode(path), digest, media_s, problem and os.fsdecode(problem))
            for position, path, digest, media_s, problem in self.rows(query, (source,))
        ]

    def records(self, names: Sequence[str] = ()) -> list[dict[str, Any]]:
        """Of these sources, or of all."""
        test = "WHERE name IN (SELECT value FROM json_each(:names))" if names else ""
        rows = self.rows(f"SELECT record FROM sources {test} ORDER BY rowid", {"names": json.dumps(names)})
        return [json.loads(text) for (text,) in rows]

    def last_position(self) -> int:
        return self.value("SELECT seq FROM sqlite_sequence WHERE name = 'events'") or 0

    def after(self, position: int, limit: int) -> list[tuple[int, str]]:
        """The position and JSON of the events that follow `position`."""
        query = "SELECT position, body FROM events WHERE position > ? ORDER BY position LIMIT ?"
        return self.rows(query, (position, limit))

    def position_of(self, event_id: str) -> int | None:
        """Quick for recent events."""
        return self.value(
            "SELECT position FROM events WHERE id = ? ORDER BY position DESC LIMIT 1", (event_id,)
        )

    def mark(self, name: Mark) -> int:
        return self.value("SELECT position FROM marks WHERE name = ?", (name,)) or 0

    def raise_mark(self, name: Mark, position: int) -> None:
        if position > self.mark(name):
            with self.transaction() as connection:
                connection.execute("REPLACE INTO marks VALUES (?, ?)", (name, position))

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
