"""Running totals. They are sums of events and nothing else."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from sinks.event import Event


@dataclass(frozen=True)
class Tally:
    """Never changed in place, so a result can keep the totals of its own moment without copying them."""

    counts: dict[str, dict[str, dict[str, int]]] = field(default_factory=dict)
    """Crossings by line, direction and label."""
    entries: dict[str, dict[str, int]] = field(default_factory=dict)
    """By zone and label."""
    occupancy: dict[str, int] = field(default_factory=dict)
    peak_occupancy: dict[str, int] = field(default_factory=dict)

    def listing(self, lines: dict[str, Iterable[str]], zones: Iterable[str]) -> "Tally":
        """With a zero for each of these lines' directions and zones that has no total yet."""
        counts: dict[str, dict[str, dict[str, int]]] = {
            line: {way: {} for way in ways} | self.counts.get(line, {}) for line, ways in lines.items()
        }
        return replace(self, counts=self.counts | counts, entries={zone: {} for zone in zones} | self.entries)

    def plus(self, event: Event) -> "Tally":
        rule, label = event.rule or "", event.label or ""
        if event.type == "crossing" and (direction := event.data.get("direction")):
            line = self.counts.get(rule, {})
            return replace(
                self, counts=self.counts | {rule: line | {direction: _plus(line.get(direction, {}), label)}}
            )
        if event.type not in ("zone_enter", "zone_exit"):
            return self
        present = event.data.get("occupancy", 0)
        entries = self.entries.get(rule, {})
        return replace(
            self,
            entries=self.entries | {rule: _plus(entries, label) if event.type == "zone_enter" else entries},
            occupancy=self.occupancy | {rule: present},
            peak_occupancy=self.peak_occupancy | {rule: max(present, self.peak_occupancy.get(rule, 0))},
        )


def _plus(totals: dict[str, int], label: str) -> dict[str, int]:
    return totals | {label: totals.get(label, 0) + 1}
