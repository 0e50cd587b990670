"""The times that recorders write into the names of their files and folders."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import PurePath

# Only year, month, day: in 03-01-2027, which is the month would be a guess.
_DATE = r"(?<!\d)(?P<year>(?:19|20)\d\d)[-_.]?(?P<month>\d\d)[-_.]?(?P<day>\d\d)"
_TIME = (
    r"(?P<hour>\d\d)[-_.:h]?(?P<minute>\d\d)[-_.:m]?(?P<second>\d\d)"
    r"(?:(?:\.|(?<=\d{6})|(?<=-\d\d-\d\d)-(?=\d{6}))(?P<fraction>\d{6}|\d{3}))?(?!\d)s?"
    r"(?:[ _]?(?P<half>[AP]M)(?![a-z]))?"
    r"(?P<zone>(?:Z|[ _]?UTC)(?![a-z+])|(?:UTC)?\+\d\d:?\d\d(?!\d))?"
)
_IN_NAME = re.compile(rf"{_DATE}(?:[-_. T]{{1,2}})?{_TIME}(?=[^/]*$)", re.IGNORECASE)
_UNDER_DATE = re.compile(
    rf"{_DATE}/(?P<camera>(?:[^/]+/){{0,2}}?)(?:(?<=/dav/)\d\d/)?"
    rf"(?=\d\d[-_.:h]\d\d[-_.:m]\d\d){_TIME}(?=[^/]*$)",
    re.IGNORECASE,
)
"""As Dahua's cards and motionEye have it: 2027-01-03/08-15-00.mp4."""
_FRIGATE = re.compile(rf"{_DATE}/(?P<hour>\d\d)/(?P<camera>[^/]+/)(?P<minute>\d\d)\.(?P<second>\d\d)$")


@dataclass(frozen=True)
class NamedTime:
    time: datetime
    """With no zone, unless the name has one."""
    before: str
    after: str
    """The path on either side of the time, less the suffix."""


def named_time(path: PurePath) -> NamedTime | None:
    """Of a start and an end, the first."""
    text = (path.parent / path.stem).as_posix()
    for layout in (_IN_NAME, _UNDER_DATE, _FRIGATE):
        for match in layout.finditer(text):
            if (time := _time_of(match.groupdict())) is not None:
                if layout is _FRIGATE or path.name.startswith("PXL_"):  # These always write UTC.
                    time = time.replace(tzinfo=UTC)
                before = text[: match.start()] + (match.groupdict().get("camera") or "")
                return NamedTime(time, before, text[match.end() :])
    return None


def _time_of(parts: dict[str, str | None]) -> datetime | None:
    hour, zone = int(parts["hour"] or 0), (parts.get("zone") or "").upper()
    if half := parts.get("half"):
        hour = hour % 12 + 12 * (half.upper() == "PM")
    offset = zone[zone.index("+") :] if "+" in zone else zone and "Z"
    text = "{year}-{month}-{day}T{0:02d}:{minute}:{second}.{1}{2}"
    try:
        return datetime.fromisoformat(text.format(hour, parts.get("fraction") or "0", offset, **parts))
    except ValueError:
        return None
