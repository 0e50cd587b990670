"""Placing packets in time, from stamps that may be missing, stuck or restarted, and from when they arrive."""

import math

_JUMP_S = 2.0
"""Frames are never reordered, nor stamps early, by this much."""
_LEAST_STEP_S = 0.001
_WINDOW_S = 10.0
_CATCH_UP = 1.05


class PacketClock:
    """When each packet is shown, in seconds from the first. Packets come in decoding order."""

    def __init__(self, step_s: float, start_s: float = 0.0) -> None:
        self._step_s = step_s
        self._start_s = start_s
        self._latest_s: float | None = None
        self._offset_s: float | None = None
        self._stamp_s: float | None = None
        self._arrived_s: float | None = None

    def place(self, stamp_s: float | None, arrived_s: float | None = None) -> float:
        """Without `arrived_s`, as in a recording, a gap in the stamps is believed however long it is."""
        waited_s = None if arrived_s is None or self._arrived_s is None else arrived_s - self._arrived_s
        stuck, self._stamp_s, self._arrived_s = stamp_s == self._stamp_s, stamp_s, arrived_s
        if self._latest_s is None:
            self._latest_s = time_s = self._start_s
        else:
            time_s = self._latest_s + (self._step_s if waited_s is None else max(waited_s, _LEAST_STEP_S))
        if stamp_s is not None and not stuck:
            most_s = math.inf if waited_s is None else time_s + _JUMP_S
            if self._offset_s is None or not self._latest_s - _JUMP_S < stamp_s + self._offset_s < most_s:
                self._offset_s = time_s - stamp_s
            time_s = stamp_s + self._offset_s
        self._latest_s = max(self._latest_s, time_s)
        return time_s


class CaptureClock:
    """When frames were captured, on our clock.

    The network only ever adds delay, so the least delayed of the recent packets says most. Forgetting
    older ones follows a camera whose clock runs slow.
    """

    def __init__(self) -> None:
        self._least = [math.inf, math.inf]
        self._window_ends_s = -math.inf

    def captured_s(self, time_s: float, arrived_s: float) -> float:
        if arrived_s >= self._window_ends_s:
            self._least, self._window_ends_s = [self._least[1], math.inf], arrived_s + _WINDOW_S
        self._least[1] = min(self._least[1], arrived_s - time_s)
        return time_s + min(self._least)


class Pacer:
    """Spreads out packets that come a segment at a time. A little fast, so that it stays at the live edge."""

    def __init__(self) -> None:
        self._origin_s = -math.inf

    def wait_s(self, time_s: float, now_s: float) -> float:
        late_s = now_s - (self._origin_s + time_s / _CATCH_UP)
        if abs(late_s) > _JUMP_S:
            self._origin_s, late_s = now_s - time_s / _CATCH_UP, 0.0
        return max(0.0, -late_s)
