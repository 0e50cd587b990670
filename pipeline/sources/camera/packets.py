"""The packets between a camera's socket and its decoder: never a backlog."""

import threading
from collections import deque
from typing import NamedTuple

import av

_BEHIND_S = 1.0
"""Past this wait, skip to a later keyframe."""
_FAR_BEHIND_S = 3.0
"""Past this, drop everything even though no keyframe has come yet."""
_MOST_BYTES = 64_000_000
_MOST_WITHOUT_LOSS = 16


class Arrival(NamedTuple):
    packet: av.Packet
    time_s: float
    """From the connection's first packet."""
    arrived_s: float
    captured_s: float
    """Both on the monotonic clock."""


class PacketQueue:
    """Drops whole runs up to a keyframe, since a frame cannot be decoded without those before it."""

    def __init__(self) -> None:
        self._waiting: deque[Arrival] = deque()
        self._bytes = 0
        self._dropped = 0
        self._needs_keyframe = False
        self._changed = threading.Condition()
        self.closed = False

    def put(self, arrival: Arrival) -> None:
        with self._changed:
            if self._needs_keyframe and not arrival.packet.is_keyframe:
                self._dropped += 1
                return
            self._needs_keyframe = False
            self._append(arrival)
            if self._is_behind(_BEHIND_S):
                keyframes = (place for place, held in enumerate(self._waiting) if held.packet.is_keyframe)
                self._drop(max(keyframes, default=0))
            if self._is_behind(_FAR_BEHIND_S):
                self._drop(len(self._waiting))
                self._needs_keyframe = True

    def put_without_loss(self, arrival: Arrival) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.closed or len(self._waiting) < _MOST_WITHOUT_LOSS)
            self._append(arrival)

    def get(self, timeout_s: float) -> tuple[Arrival | None, int]:
        """The next packet, if one comes in time, and how many were dropped before it."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self.closed, timeout_s)
            dropped, self._dropped = self._dropped, 0
            self._changed.notify()
            return self._pop() if self._waiting else None, dropped

    def close(self) -> None:
        with self._changed:
            self.closed = True
            self._changed.notify_all()

    @property
    def finished(self) -> bool:
        return self.closed and not self._waiting

    def _is_behind(self, limit_s: float) -> bool:
        waited_s = self._waiting[-1].arrived_s - self._waiting[0].arrived_s
        return waited_s > limit_s or (self._bytes > _MOST_BYTES and len(self._waiting) > 1)

    def _append(self, arrival: Arrival) -> None:
        self._waiting.append(arrival)
        self._bytes += arrival.packet.size
        self._changed.notify()

    def _pop(self) -> Arrival:
        self._bytes -= self._waiting[0].packet.size
        return self._waiting.popleft()

    def _drop(self, count: int) -> None:
        for _ in range(count):
            self._pop()
        self._dropped += count
