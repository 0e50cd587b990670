"""A value that changes only when the evidence for a change has lasted."""

from dataclasses import dataclass
from typing import Generic, TypeVar

Value = TypeVar("Value")


@dataclass
class Debounced(Generic[Value]):
    value: Value
    doubted_s: float | None = None
    """Since when every offer has differed from the value."""

    def offer(self, value: Value, time_s: float, wait_s: float) -> float | None:
        """If this changes the value, the time at which the change began."""
        if value == self.value:
            self.doubted_s = None
            return None
        since_s = time_s if self.doubted_s is None else self.doubted_s
        if time_s - since_s < wait_s:
            self.doubted_s = since_s
            return None
        self.value, self.doubted_s = value, None
        return since_s
