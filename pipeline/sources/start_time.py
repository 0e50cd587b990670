"""When a file's recording began. Where that is not certain, it stays unknown."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from pathlib import Path

from pipeline.sources.recorder_names import named_time

_TAGS = ("com.apple.quicktime.creationdate", "creation_time")
_UNSET_CLOCKS = {datetime(2000, 1, 1), datetime(2001, 1, 1)}


def start_of(path: Path, metadata: Mapping[str, str], zone: tzinfo | None) -> datetime | None:
    """In UTC where possible. With no `zone`, a local time is returned as it is: it still shows gaps.

    The name comes first, since exporting or converting a file sets its metadata to the time of that.
    """
    named = named_time(path.absolute())
    stated = [named.time] if named else []
    tags = {key.lower(): value for key, value in metadata.items()}
    for tag in _TAGS:
        with suppress(KeyError, ValueError):
            if ":" in tags[tag]:  # A date alone is not a time.
                stated.append(datetime.fromisoformat(tags[tag].strip()))
    # Recorders with no clock write their epoch.
    stated = [t for t in stated if 1990 < t.year < 2200 and t.replace(tzinfo=None) not in _UNSET_CLOCKS]
    for time in stated:
        if time.tzinfo:
            return time.astimezone(UTC)
        if zone and (certain := _in_zone(time, zone)):
            return certain
    return stated[0] if stated and zone is None else None


def _in_zone(local: datetime, zone: tzinfo) -> datetime | None:
    """None in the hour that a change of the clocks repeats or leaves out."""
    first, second = (local.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
    return first if first == second else None
