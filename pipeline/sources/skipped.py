"""What a search of folders passed over, and why."""

from collections import Counter, defaultdict
from typing import Any

_MOST_LISTED = 100


class Skipped:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._paths: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, reason: str, path: object) -> None:
        self._counts[reason] += 1
        if self._counts[reason] <= _MOST_LISTED:
            self._paths[reason].append(str(path))

    def summary(self) -> dict[str, dict[str, Any]]:
        return {
            reason: {"count": count, "paths": self._paths[reason]} for reason, count in self._counts.items()
        }

    def lines(self) -> list[str]:
        return [
            f"Skipped {count:,} ({reason}): {', '.join(self._paths[reason][:3])}{' and more' * (count > 3)}."
            for reason, count in self._counts.most_common()
        ]
