"""Which events a report covers."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import Any

from sinks.event import timestamp

UNIX_TIME = "round((julianday(time) - 2440587.5) * 86400, 3)"


@dataclass(frozen=True)
class Scope:
    since: float = -math.inf
    until: float = math.inf
    """Unix times, `until` excluded. Footage whose start is unknown lies in no such range."""
    in_footage: bool = False
    """Whether they are seconds into each source instead."""
    sources: Sequence[str] = ()
    zone: tzinfo | None = None
    """For showing times. By default that of the run, or else this machine's."""
    title: str | None = None

    @property
    def by_clock(self) -> bool:
        return not self.in_footage and (self.since, self.until) != (-math.inf, math.inf)

    def where(self, ranged: bool = True) -> tuple[str, dict[str, Any]]:
        """SQL and its values. The plus sign keeps the index of times out of the plan."""
        tests, values = ["1"], dict[str, Any]()
        if self.sources:
            tests.append("source IN (SELECT value FROM json_each(:sources))")
            values["sources"] = json.dumps(list(self.sources))
        for name, sign, limit in (("since", ">=", self.since), ("until", "<", self.until)):
            if ranged and math.isfinite(limit):
                tests.append(f"+{'media_s' if self.in_footage else 'time'} {sign} :{name}")
                values[name] = limit if self.in_footage else timestamp(datetime.fromtimestamp(limit, UTC))
        return " AND ".join(tests), values


def text(key: str) -> str:
    return f"CAST(json_extract(body, '$.data.{key}') AS TEXT)"
