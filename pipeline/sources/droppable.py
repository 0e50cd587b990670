"""Finding the H.264 and HEVC packets that no other frame is predicted from, and that analysis can spare."""

from collections import deque
from collections.abc import Iterator
from copy import copy

import av

_LONGEST_GAP_S = 0.14
"""Analysis gets a picture at least this often, where the footage has one."""
_PROGRESSIVE = (0, 1)
_HEVC_NON_REFERENCE = (0, 2, 4, 6)


class DroppablePackets:
    def __init__(self, stream: av.VideoStream) -> None:
        context = stream.codec_context
        self._hevc = context.name == "hevc"
        setup = bytes(context.extradata or b"")
        self._length_size = 0
        if setup[:1] == b"\x01" and len(setup) > 22:
            self._length_size = (setup[21 if self._hevc else 4] & 3) + 1
        # An interlaced frame may be two packets.
        self._enabled = (
            context.name in ("h264", "hevc") and getattr(context, "field_order", None) in _PROGRESSIVE
        )
        self._longest_gap = _LONGEST_GAP_S / float(stream.time_base or 1)
        self._kept: deque[int] = deque(maxlen=8)
        self._top_layer = 0

    def copy(self) -> "DroppablePackets":
        twin = copy(self)
        twin._kept = self._kept.copy()
        return twin

    def shown_before(self, packet: av.Packet) -> int | None:
        """For a packet that can be dropped, the pts of the kept frame shown next. Call in stream order."""
        pts = packet.pts
        if not self._enabled or pts is None or packet.is_discard:
            return None
        earlier = max((kept for kept in self._kept if kept < pts), default=None)
        later = min((kept for kept in self._kept if kept > pts), default=None)
        between = earlier is not None and later is not None and later - earlier <= self._longest_gap
        if between and not packet.is_corrupt and self._is_unreferenced(bytes(packet)):
            return later
        self._kept.append(pts)
        return None

    def _is_unreferenced(self, data: bytes) -> bool:
        for first, second in self._unit_headers(data):
            if not self._hevc:
                if first & 0x1F in (1, 5, 7, 8):  # A slice, or parameters that later frames need.
                    return first & 0x7F == 1
            elif (kind := first >> 1 & 0x3F) < 35:
                # HEVC's flag speaks only for the frame's own temporal layer; higher ones may read it.
                self._top_layer = max(self._top_layer, second & 7)
                return kind in _HEVC_NON_REFERENCE and second & 7 == self._top_layer
        return False

    def _unit_headers(self, data: bytes) -> Iterator[tuple[int, int]]:
        start = 0
        while True:
            if self._length_size:
                header = start + self._length_size
                start = header + int.from_bytes(data[start:header])
            elif (found := data.find(b"\0\0\1", start)) >= 0:
                header = start = found + 3
            else:
                return
            if header + 2 > len(data):
                return
            yield data[header], data[header + 1]
