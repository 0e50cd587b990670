"""The times that people write to choose among results."""

import re
from datetime import datetime, timedelta, tzinfo

from pipeline.errors import UsageError
from sinks.event import timestamp

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


def moment(text: str, now: datetime, zone: tzinfo | None = None) -> str:
    """The timestamp for an age or an ISO 8601 time, which is in `zone` or local unless it has an offset."""
    try:
        if age := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhd])", text.strip()):
            return timestamp(now - timedelta(**{_UNITS[age[2]]: float(age[1])}))
        given = datetime.fromisoformat(text.strip().upper())
        return timestamp(given.replace(tzinfo=given.tzinfo or zone))
    except (ValueError, OverflowError, OSError):
        raise UsageError(
            f"{text!r} is not a time. Write 2027-01-03, 2027-01-03T08:00Z, or an age such as 15m, 2h or 7d."
        ) from None
