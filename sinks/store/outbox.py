"""The store as an outbox: for each destination, how far it has acknowledged and what it refused."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from sinks.store.database import Store, StoredEvent

_OF_TYPES = "type IN (SELECT value FROM json_each(:types))"


def remembered(store: Store) -> dict[str, dict[str, Any]]:
    """The settings of each destination that this store has been sent to."""
    return {name: json.loads(text) for name, text in store.rows("SELECT name, settings FROM destinations")}


class Outbox:
    def __init__(self, store: Store, name: str) -> None:
        self._store = store
        self._name = name

    def register(self, settings: Mapping[str, Any], types: Collection[str] | None = None) -> None:
        """A new destination is owed every stored event. A known one keeps its place."""
        with self._store.transaction() as connection:
            connection.execute(
                "INSERT INTO destinations (name, settings, types) VALUES (?, ?, ?) "
                "ON CONFLICT (name) DO UPDATE SET settings = excluded.settings, types = excluded.types",
                (self._name, json.dumps(settings), types and json.dumps(list(types))),
            )

    def forget(self) -> None:
        with self._store.transaction() as connection:
            connection.execute("DELETE FROM destinations WHERE name = ?", (self._name,))
            connection.execute("DELETE FROM set_aside WHERE destination = ?", (self._name,))

    def rewind(self) -> None:
        """Owe it every stored event again."""
        with self._store.transaction() as connection:
            connection.execute("UPDATE destinations SET position = 0 WHERE name = ?", (self._name,))
            connection.execute("DELETE FROM set_aside WHERE destination = ?", (self._name,))

    def go_back(self, position: int) -> None:
        """Owe it the events from `position` again."""
        with self._store.transaction() as connection:
            connection.execute(
                "UPDATE destinations SET position = min(position, ?) WHERE name = ?",
                (position - 1, self._name),
            )

    def waiting(self, limit: int) -> list[StoredEvent]:
        # The plus keeps SQLite walking forward from the position, rather than through the index of types.
        query = (
            "SELECT position, source, body FROM events "
            f"WHERE position > :position AND (:types IS NULL OR +{_OF_TYPES}) ORDER BY position LIMIT :limit"
        )
        return list(map(StoredEvent._make, self._store.rows(query, self._place() | {"limit": limit})))

    def depth(self) -> int:
        place, count = self._place(), "SELECT count(*) FROM events WHERE position > :position"
        if place["types"]:
            return self._store.value(f"{count} AND {_OF_TYPES}", place)
        # Positions have no gaps past the expired ones, so a backlog need not be read to be counted.
        place["expired"] = max(self._store.mark("expired"), place["position"])
        survivors = self._store.value(f"{count} AND position <= :expired", place)
        return survivors + self._store.last_position() - place["expired"]

    def refused(self, after: int, limit: int) -> list[StoredEvent]:
        query = (
            "SELECT position, source, body FROM set_aside JOIN events USING (position) "
            "WHERE destination = ? AND position > ? ORDER BY position LIMIT ?"
        )
        return list(map(StoredEvent._make, self._store.rows(query, (self._name, after, limit))))

    def refused_count(self) -> int:
        return self._store.value("SELECT count(*) FROM set_aside WHERE destination = ?", (self._name,))

    def advance(self, position: int, refusal: str | None = None) -> None:
        """Nothing up to `position` waits any more. With a `refusal`, the event there is set aside."""
        with self._store.transaction() as connection:
            connection.execute(
                "UPDATE destinations SET position = :to WHERE name = :name AND position < :to",
                {"to": position, "name": self._name},
            )
            if refusal:
                connection.execute("REPLACE INTO set_aside VALUES (?, ?, ?)", (position, self._name, refusal))

    def release(self, position: int) -> None:
        """An event that was set aside has been accepted after all."""
        with self._store.transaction() as connection:
            connection.execute(
                "DELETE FROM set_aside WHERE position = ? AND destination = ?", (position, self._name)
            )

    def _place(self) -> dict[str, Any]:
        query = "SELECT position, types FROM destinations WHERE name = ?"
        [(position, types)] = self._store.rows(query, (self._name,))
        return {"position": position, "types": types}
