"""The event store: one SQLite file, written before anything else hears of an event."""

from sinks.store.database import STORE_NAME, Store, StoredEvent

__all__ = ["STORE_NAME", "Store", "StoredEvent"]
