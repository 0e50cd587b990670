"""An event, as it is stored and published."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

SCHEMA_VERSION = 1


@dataclass(frozen=True, slots=True)
class Event:
    """Rules give the first six fields; the engine adds where and when."""

    type: str
    rule: str | None = None
    track_id: int | None = None
    label: str | None = None
    box: Sequence[float] | None = None
    data: Mapping[str, Any] = field(default_factory=dict)

    id: str = ""
    source: str = ""
    time: str | None = None
    media_s: float | None = None
    frame: int | None = None

    def to_json(self) -> str:
        body = {
            "schema": SCHEMA_VERSION,
            "id": self.id,
            "type": self.type,
            "source": self.source,
            "time": self.time,
            "media_s": self.media_s,
            "frame": self.frame,
            "rule": self.rule,
            "track_id": self.track_id,
            "label": self.label,
            "box": self.box,
            "data": self.data,
        }
        return json.dumps(body, allow_nan=False, default=_plain)


def timestamp(moment: datetime) -> str:
    """UTC to the millisecond. Such strings sort in time order."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):  # Users' rules naturally put NumPy values in `data`.
        return value.tolist()
    raise TypeError(f"an event cannot hold a {type(value).__name__}; use numbers, text, lists and dicts")
