"""An event, as it is stored and published."""

import json
import operator
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

SCHEMA_VERSION = 1
_SURROGATE = re.compile("[\ud800-\udfff]")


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
        """Raises if the event could not be stored, or would not match `event.schema.json`."""
        for name in (self.type, self.rule, self.label):
            if name is not None and (not isinstance(name, str) or _SURROGATE.search(name)):
                raise TypeError(f"an event's type, rule and label must be Unicode text, not {name!r}")
        if not self.type or not isinstance(self.data, Mapping):
            raise TypeError("an event needs a type, and its data must be a dict")
        if self.box is not None and len(self.box) != 4:
            raise TypeError("an event's box is left, top, right, bottom")
        body = {
            "schema": SCHEMA_VERSION,
            "id": self.id,
            "type": self.type,
            "source": self.source,
            "time": self.time,
            "media_s": self.media_s,
            "frame": self.frame,
            "rule": self.rule,
            "track_id": None if self.track_id is None else operator.index(self.track_id),
            "label": self.label,
            "box": self.box,
            "data": dict(self.data),
        }
        return json.dumps(body, allow_nan=False, default=_plain)


def timestamp(moment: datetime) -> str:
    """UTC to the millisecond. Such strings sort in time order."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):  # Users' rules naturally put NumPy values in `data`.
        return value.tolist()
    raise TypeError(f"an event cannot hold a {type(value).__name__}; use numbers, text, lists and dicts")
