"""A broker's latest acknowledgements, to notice when it comes back without them."""

import time
from collections import deque
from collections.abc import Sequence

_KEPT_S = 10.0
"""Counted back from the last acknowledgement. A broker that crashes loses its last moments."""

Place = tuple[int, int]
"""A partition and an offset."""


class Receipts:
    def __init__(self) -> None:
        self._sends: deque[tuple[float, int]] = deque()
        self._last_offsets: dict[int, int] = {}

    def __bool__(self) -> bool:
        return bool(self._sends)

    def add(self, first_position: int, places: Sequence[Place]) -> None:
        now = time.monotonic()
        self._sends.append((now, first_position))
        while now - self._sends[0][0] > _KEPT_S:
            self._sends.popleft()
        self._last_offsets.update(places)

    def are_contradicted_by(self, places: Sequence[Place]) -> bool:
        """Whether an offset was given out again. It is -1 for a repeat that the broker dropped."""
        return any(0 <= offset <= self._last_offsets.get(partition, -1) for partition, offset in places)

    def oldest_position(self) -> int:
        return self._sends[0][1]
