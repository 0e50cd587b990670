"""Telling from their paths alone which files are segments of one camera, and in what order."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

from pipeline.errors import UsageError
from pipeline.sources.recorder_names import named_time

_DATE_FOLDER = re.compile(r"(?<=/)(?:19|20)\d\d[-_./]?[01]\d[-_./]?[0-3]\d/")
_VARYING = re.compile(
    r"(?P<kept>\d+(?:\.\d+){3}|(?i:cam(?:era)?|ch(?:annel)?)[-_ ]?\d+)"  # An address, or a channel.
    r"|\[.*?\]|\d{4}[-_.]\d\d[-_.]\d\d|\d\d[-.]\d\d[-.]\d\d(?:[-.]\d\d)*|\d{4,6}(?=[FR]$)"
    r"|(?<![A-Za-z\d])(?:[\dA-F]{4,}|(?=[a-f]*\d)[\da-f]{4,})(?![A-Za-z\d])|\d{3,}"
)
"""What follows the time and differs between one camera's files: flags, end times, counters and hashes."""
_COUNTED = re.compile(r"(?P<before>.*?)(?P<number>\d+)(?P<after>[^/\d]*)", re.DOTALL)
_SEGMENT_WORD = re.compile(r"(?<![a-z])(seg|segment|part|chunk|split)[-_. ]?$", re.IGNORECASE)
_CAMERA_WORD = re.compile(r"(?<![a-z])(cam|camera|ch|channel|ipc|view)[-_. ]?$", re.IGNORECASE)

Rank = tuple[float, list[str | int]]


@dataclass(frozen=True)
class Series:
    key: str
    """The same whichever of the segments are present."""
    name: str
    paths: tuple[Path, ...]


def group(paths: Iterable[Path]) -> tuple[list[Series], list[Path]]:
    """The series, and the files whose names have neither a time nor a counter."""
    members, alone = defaultdict(list), []
    for path in paths:
        if (pattern := _pattern(path)) is None:
            alone.append(path)
        else:
            members[pattern].append(path)
    return [Series(key, _name(key), in_order(files)) for key, files in members.items()], alone


def in_order(paths: Iterable[Path]) -> tuple[Path, ...]:
    ranked = sorted((rank(path), path) for path in paths)
    for (earlier, first), (later, second) in pairwise(ranked):
        if earlier[0] and earlier[0] == later[0]:
            raise UsageError(
                f"{first} and {second} begin at the same time, so they cannot be joined. "
                "Give each camera its own folder, or leave one of them out."
            )
    return tuple(path for _, path in ranked)


def rank(path: Path) -> Rank:
    """By the time in the name, and otherwise as a person would sort: 9 before 10."""
    text = full_path(path)
    named = named_time(Path(text))
    parts = re.split(r"(\d+)", text)
    natural = [int(part) if place % 2 else part.casefold() for place, part in enumerate(parts)]
    return _seconds(named.time) if named else 0.0, natural


def _seconds(time: datetime) -> float:
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()


def _pattern(path: Path) -> str | None:
    path = Path(full_path(path))
    if named := named_time(path):
        after = _VARYING.sub(lambda match: match["kept"] or "", named.after)
        before, after = _DATE_FOLDER.sub("", named.before), "_".join(re.findall(r"[^-_ ]+", after))
    elif (counted := _COUNTED.fullmatch(path.stem)) and _is_counter(counted["before"], counted["number"]):
        before, after = f"{path.parent.as_posix()}/{counted['before']}", counted["after"]
    else:
        return None
    return f"{before}*{after}{path.suffix.lower()}"


def _is_counter(before: str, number: str) -> bool:
    """cam1 and cam2 are two cameras, and day1 and day2 may be anything."""
    return bool(_SEGMENT_WORD.search(before)) or (len(number) >= 3 and not _CAMERA_WORD.search(before))


def _name(key: str) -> str:
    """What its files' names have in common, or else their folder's."""
    path = Path(key)
    words = [word for part in path.stem.split("*") if (word := part.strip("-_. "))]
    return "-".join(words) or path.parent.name


def full_path(path: Path) -> str:
    """Links to folders are followed. A linked file is known by the link's name."""
    return os.path.join(os.path.realpath(path.parent), path.name)  # noqa: PTH118
