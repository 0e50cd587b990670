"""Deleting events that are past their retention period, and that no destination is still owed."""

from sinks.store.database import Store

_AT_ONCE = 2000
"""Few enough that a commit waiting behind them is late by milliseconds."""


def expire(store: Store, stored_before: float) -> bool:
    """Delete some of the oldest events. Returns whether more may be due."""
    start = end = store.mark("expired")
    owed_from = store.value("SELECT min(position) FROM destinations")
    query = "SELECT position, stored_at FROM events WHERE position > ? ORDER BY position LIMIT ?"
    for position, stored_at in store.rows(query, (start, _AT_ONCE)):
        if stored_at >= stored_before or (owed_from is not None and position > owed_from):
            break
        end = position
    # From the very start, which also takes those that were set aside and have been delivered since.
    with store.transaction() as connection:
        connection.execute(
            "DELETE FROM events WHERE position <= ? AND position NOT IN (SELECT position FROM set_aside)",
            (end if owed_from is None else min(end, owed_from),),
        )
        store.raise_mark("expired", end)  # Commits both.
    return end - start == _AT_ONCE
