"""When a file's recording began. Where that is not certain, it stays unknown."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path

from pipeline.sources.recorder_names import named_time

_TAGS = ("com.apple.quicktime.creationdate", "creation_time")
_UNSET_CLOCKS = {datetime(2000, 1, 1), datetime(2001, 1, 1)}
_ZONE_STEP, _FURTHEST_ZONE = timedelta(minutes=15), timedelta(hours=14)
_SAME_MOMENT = timedelta(seconds=10)


def start_of(path: Path, metadata: Mapping[str, str], zone: tzinfo | None) -> datetime | None:
    """In UTC where possible. With no `zone`, a local time is returned as it is: it still shows gaps.

    The name comes first, since exporting or converting a file sets its metadata to the time of that.
    """
    named = named_time(path.absolute())
    stated = [time for time in _tagged(metadata) if _is_set(time)]
    if named and _is_set(named.time):
        stated = [named.time, *(time for time in stated if _in_some_zone(named.time, time))]
    for time in stated:
        if time.tzinfo:
            return time.astimezone(UTC)
        if zone and (certain := _in_zone(time, zone)):
            return certain
    return stated[0] if stated and zone is None else None


def _tagged(metadata: Mapping[str, str]) -> Iterator[datetime]:
    tags = {key.lower(): value for key, value in metadata.items()}
    for tag in _TAGS:
        with suppress(KeyError, ValueError):
            if ":" in tags[tag]:  # A date alone is not a time.
                yield datetime.fromisoformat(tags[tag].strip())


def _is_set(time: datetime) -> bool:
    """Recorders with no clock write their epoch."""
    return 1990 < time.year < 2200 and time.replace(tzinfo=None) not in _UNSET_CLOCKS


def _in_some_zone(local: datetime, moment: datetime) -> bool:
    """Whether a clock anywhere showed `local` at that moment."""
    offset = local.replace(tzinfo=None) - moment.replace(tzinfo=None)
    nearest = round(offset / _ZONE_STEP) * _ZONE_STEP
    return abs(nearest) <= _FURTHEST_ZONE and abs(offset - nearest) <= _SAME_MOMENT


def _in_zone(local: datetime, zone: tzinfo) -> datetime | None:
    """None in the hour that a change of the clocks repeats or leaves out."""
    first, second = (local.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
    return first if first == second else None
