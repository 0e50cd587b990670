"""A file's start under new settings, which a time zone or a given start can move."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pipeline.config.settings import SourceSettings
from pipeline.errors import SourceError
from pipeline.results.record import SourceRecord
from sinks.store import Store


def moved_start(
    record: SourceRecord, old: Mapping[str, Any], new: SourceSettings, store: Store
) -> datetime | None:
    """None where the stored times stand."""
    if record.camera or new.start:
        return None if record.camera or not new.start else new.start.astimezone(UTC)
    if old.get("start") or not new.timezone or new.timezone == old.get("timezone"):
        return None
    from pipeline.sources.files import VideoFile
    from pipeline.sources.start_time import start_of

    first = store.value(
        "SELECT path FROM segments WHERE source = ? ORDER BY position LIMIT 1", (record.name,)
    )
    path, tags = Path(first or record.key), dict[str, str]()
    with suppress(SourceError), VideoFile(path).opened() as (container, _):  # Without it, its name may do.
        tags = container.metadata
    return start_of(path, tags, new.tzinfo)
