"""Labels as a format's reader found them, before they are checked against the pictures."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from detectors.datasets.problems import Problem

MAX_BOXES = 10_000
"""On one picture."""
Corners = tuple[float, float, float, float]


@dataclass(slots=True)
class DraftBox:
    name: str
    corners: Corners
    place: int | str
    difficult: bool = False
    crowd: bool = False
    area: float | None = None


@dataclass(slots=True)
class DraftSample:
    split: str
    image: Path
    label_file: Path | None
    """None for a picture that has no label file."""
    boxes: list[DraftBox] = field(default_factory=list)
    normalised: bool = False
    """Whether corners are fractions of the picture rather than pixels."""
    stated_size: tuple[float, float] | None = None
    coco_id: int | str | None = None
    problems: list[Problem] = field(default_factory=list)


@dataclass
class DraftDataset:
    format: str
    class_names: list[str]
    samples: list[DraftSample] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    coco_categories: dict[int | str, str] = field(default_factory=dict)
    model_labelled: bool = False


def clean_name(name: str) -> str:
    """A class name without what cannot be seen: control characters, odd spaces and separate accents."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", unicodedata.normalize("NFC", name)).split())


def parse_numbers(values: Iterable[object]) -> list[float]:
    """Finite numbers, or a ValueError that quotes the first value that is not one."""
    numbers = []
    for value in values:
        try:
            number = float(value)  # type: ignore[arg-type]
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if not math.isfinite(number):
            raise ValueError(f"{value!r:.40} is not a number; write numbers like 12 or 0.25")
        numbers.append(number)
    return numbers


def polygon_corners(points: Sequence[float]) -> Corners:
    """The box around x1, y1, x2, y2, ..."""
    if len(points) < 4 or len(points) % 2:
        raise ValueError(f"a polygon needs pairs of x and y, but has {len(points)} numbers")
    return min(points[::2]), min(points[1::2]), max(points[::2]), max(points[1::2])
