"""The event store: one SQLite file, written before anything else hears of an event."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from sinks.errors import OutputError, writing
from sinks.event import Event

STORE_NAME = "events.db"
FORMAT_VERSION = 1

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS events (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL,
    source TEXT NOT NULL,
    type TEXT NOT NULL,
    label TEXT,
    time TEXT,
    media_s REAL,
    stored_at REAL NOT NULL DEFAULT ((julianday('now') - 2440587.5) * 86400),
    body TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS sources (name TEXT PRIMARY KEY, record TEXT NOT NULL);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class Store:
    """One connection, for one thread at a time. Open another for each thread or process."""

    def __init__(self, folder: Path, create: bool = False) -> None:
        self.path = folder / STORE_NAME
        if not create and not self.path.is_file():
            raise OutputError(
                f"{folder} holds no results: it has no {STORE_NAME}. Give the --out folder of a run."
            )
        try:
            with writing(self.path):
                self.connection = sqlite3.connect(self.path, timeout=30, check_same_thread=False)
                (version,) = self.connection.execute("PRAGMA user_version").fetchone()
                # FULL, because an event that was published must survive a power cut too.
                self.connection.execute("PRAGMA synchronous = FULL")
                if version == 0:
                    self.connection.execute("PRAGMA journal_mode = WAL")
                    self.connection.executescript(_SCHEMA)
        except sqlite3.DatabaseError as error:
            raise OutputError(f"{self.path} is not an event store ({error}). Use another folder.") from error
        if version > FORMAT_VERSION:
            self.close()
            raise OutputError(f"{self.path} was written by a newer Scenewatch. Upgrade to open it.")

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with writing(self.path), self.connection:
            yield self.connection

    def commit(self, events: Sequence[Event], records: Mapping[str, Mapping[str, Any]]) -> None:
        """Add events, together with the state of the sources that they leave behind."""
        with self.transaction() as connection:
            connection.executemany(
                "INSERT INTO events (id, source, type, label, time, media_s, body) VALUES (?, ?, ?, ?, ?, ?, ?)",
                [(e.id, e.source, e.type, e.label, e.time, e.media_s, e.to_json()) for e in events],
            )
            connection.executemany(
                "INSERT INTO sources VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET record = excluded.record",
                [(name, json.dumps(record)) for name, record in records.items()],
            )

    def records(self) -> list[dict[str, Any]]:
        return [
            json.loads(text)
            for (text,) in self.connection.execute("SELECT record FROM sources ORDER BY rowid")
        ]

    def after(self, position: int, limit: int) -> list[tuple[int, str]]:
        """The position and JSON of the events that follow `position`."""
        query = "SELECT position, body FROM events WHERE position > ? ORDER BY position LIMIT ?"
        return self.connection.execute(query, (position, limit)).fetchall()

    def position_of(self, event_id: str) -> int | None:
        """Quick for recent events."""
        query = "SELECT position FROM events WHERE id = ? ORDER BY position DESC LIMIT 1"
        row = self.connection.execute(query, (event_id,)).fetchone()
        return row[0] if row else None

    def close(self) -> None:
        self.connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
