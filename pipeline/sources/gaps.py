"""Comparing the times at which segments say that they begin."""

from datetime import datetime

NAME_PRECISION_S = 1.5
"""Names give whole seconds, so a smaller gap or overlap may be none."""
LONGEST_BRIDGE_S = 2.5
"""Tracks are not followed across a longer gap between segments."""


def seconds_between(earlier: datetime | None, later: datetime | None) -> float | None:
    if earlier is None or later is None or (earlier.tzinfo is None) != (later.tzinfo is None):
        return None
    return (later - earlier).total_seconds()
