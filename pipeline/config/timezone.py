"""The name of a time zone, as a config gives it."""

import difflib
from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from pydantic import AfterValidator


def _known(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        names = {known.lower(): known for known in sorted(available_timezones())}
    typed = name.strip().lower().replace(" ", "_")
    if typed in names:
        return names[typed]
    cities = {lower.rpartition("/")[2]: known for lower, known in names.items()}
    near = difflib.get_close_matches(typed.rpartition("/")[2], cities, n=1, cutoff=0.75)
    example = cities[near[0]] if near else "Europe/London"
    raise ValueError(f"{name!r} is not a time zone. Give an IANA name, such as {example}")


TimeZoneName = Annotated[str, AfterValidator(_known)]
