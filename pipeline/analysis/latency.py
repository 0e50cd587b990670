"""How long a stage takes, as a histogram that costs next to nothing to keep."""

from bisect import bisect_left

BOUNDS_S = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0)


class Latency:
    def __init__(self) -> None:
        self.counts = [0] * (len(BOUNDS_S) + 1)
        """Up to each bound from the one before it, and then beyond the last."""
        self.total_s = 0.0

    def add(self, seconds: float) -> None:
        self.counts[bisect_left(BOUNDS_S, seconds)] += 1
        self.total_s += seconds
