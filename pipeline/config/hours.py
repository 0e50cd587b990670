"""Weekly hours, as users write them: `{mon-fri: 07:00-18:00, sat: 08:00-13:00, 2027-12-24: closed}`."""

import re
from collections.abc import Mapping
from datetime import date, datetime, timedelta
from typing import Annotated, Any

from pydantic import Field, model_validator

from pipeline.config.section import Section

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY_MINUTES = 24 * 60
_MOST_DATES = 2000
_TO = r"(?:[-\u2013\u2014]|\bto\b)"
_CLOCK = r"([01]?\d|2[0-3]|24(?=[:.]00))[:.]([0-5]\d)"

Spans = Annotated[list[tuple[int, int]], Field(max_length=48)]
"""Minutes after midnight. One that runs into the next day ends past 1440."""


class Hours(Section):
    """They follow the clock on the wall, so 07:00 is 07:00 on either side of a daylight-saving change."""

    days: Annotated[dict[str, Spans], Field(min_length=1, max_length=_MOST_DATES)]
    """By weekday, or by ISO date for a day that differs."""

    @model_validator(mode="before")
    @classmethod
    def _as_written(cls, value: Any) -> Any:
        if isinstance(value, Hours) or (isinstance(value, Mapping) and list(value) == ["days"]):
            return value
        days: dict[str, list[tuple[int, int]]] = {}
        for key, spans in (value if isinstance(value, Mapping) else {"mon-sun": value}).items():
            for day in _days(str(key)):
                if day in days:
                    raise ValueError(f"{day} is given twice. Put its hours together, with commas between")
                days[day] = _spans(spans)
        return {"days": days}

    def include(self, local: datetime) -> bool:
        minute = local.hour * 60 + local.minute
        return any(
            start <= minute + back * _DAY_MINUTES < end
            for back in (0, 1)
            for start, end in self._of(local.date() - timedelta(back))
        )

    def _of(self, day: date) -> list[tuple[int, int]]:
        return self.days.get(day.isoformat(), self.days.get(_DAYS[day.weekday()], []))


def _days(text: str) -> list[str]:
    found = []
    for part in map(str.strip, text.casefold().split(",")):
        if re.fullmatch(r"\d{4}-\d\d-\d\d", part):
            found.append(date.fromisoformat(part).isoformat())
            continue
        ends = [_weekday(name.strip()) for name in re.split(_TO, part, maxsplit=1)]
        found += [_DAYS[(ends[0] + step) % 7] for step in range((ends[-1] - ends[0]) % 7 + 1)]
    return found


def _weekday(name: str) -> int:
    for number, day in enumerate(_DAYS):
        if len(name) >= 3 and day.startswith(name):
            return number
    raise ValueError(
        f"{name!r} is not a day. Write mon, a range such as mon-fri, or a date such as 2027-12-24"
    )


def _spans(value: Any) -> list[tuple[int, int]]:
    text = (",".join(map(str, value)) if isinstance(value, list | tuple) else str(value or "")).casefold()
    spans = []
    for part in map(str.strip, text.split(",")):
        if part in ("", "closed", "none", "off"):
            continue
        if not (span := re.fullmatch(rf"{_CLOCK}\s*{_TO}\s*{_CLOCK}", part)):
            raise ValueError(
                f"{part!r} is not a span of hours. Write 07:00-18:00, on the 24-hour clock, or closed"
            )
        start, end = int(span[1]) * 60 + int(span[2]), int(span[3]) * 60 + int(span[4])
        if start == end:
            raise ValueError(f"{part!r} ends when it starts. Write 00:00-24:00 for the whole day")
        spans.append((start, end if end > start else end + _DAY_MINUTES))
    return spans
