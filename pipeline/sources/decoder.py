"""Packets to pictures, in the order they are shown, for files and cameras alike."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import av

from pipeline.sources.droppable import DroppablePackets
from pipeline.sources.packets import PacketMark

MAX_PIXELS = 8192 * 8192
DECODER_OPTIONS = {"max_pixels": str(MAX_PIXELS)}
_TAGS_FROM = -(2**62)
"""A marked packet goes through the codec under a pts of its own, as the real one may be missing or repeat."""


class Entry(NamedTuple):
    """A keyframe, and what the decoder knew by then."""

    packet: PacketMark
    droppable: DroppablePackets
    stamps: tuple[int | None, int | None, int]
    damaged: int


class Decoded(NamedTuple):
    stamp_s: float | None
    stated_duration_s: float
    frame: av.VideoFrame | None
    optional: bool
    entry: Entry | None = None


class Decoder:
    """Decodes past damage. Unless `every_picture`, frames that nothing depends on are only timed."""

    def __init__(self, stream: av.VideoStream, threads: int, every_picture: bool) -> None:
        self._context = stream.codec_context
        self._context.options = dict(DECODER_OPTIONS)
        self._context.thread_count = threads
        self._context.thread_type = "AUTO"
        self._tick_s = float(stream.time_base or 0)
        self._every_picture = every_picture
        self._droppable = DroppablePackets(stream)
        self._optional: defaultdict[int, list[int]] = defaultdict(list)
        """The pts of optional frames, under the pts of the frame that is shown after them."""
        self._last_pts: int | None = None
        self._last_dts: int | None = None
        self._pts_disorder = 0
        self._started = False
        self._marked: dict[int, tuple[PacketMark, DroppablePackets]] = {}
        self._entering: Entry | None = None
        self.damaged = 0

        rate = stream.guessed_rate or stream.average_rate
        self.nominal_step_s = 1 / float(rate) if rate and 0.01 <= float(rate) <= 240 else 1 / 25

    @property
    def is_entering(self) -> bool:
        return self._entering is not None

    def enter(self, entry: Entry) -> None:
        """Go on as the decoder that gave `entry` did. Its packet must come next, marked."""
        self._entering, self._droppable, self.damaged = entry, entry.droppable.copy(), entry.damaged

    def decode(self, packet: av.Packet | None, mark: PacketMark | None = None) -> Iterator[Decoded]:
        """The frames that this packet completes. None drains the decoder.

        The frame of a packet with a `mark` comes with an entry.
        """
        if packet is not None:
            if not packet.size:
                return
            if mark:
                self._marked[_TAGS_FROM + mark.number] = mark, self._droppable.copy()
                if len(self._marked) > 16:
                    del self._marked[next(iter(self._marked))]
            self.damaged += packet.is_corrupt and self._started
            if (following := self._droppable.shown_before(packet)) is not None and packet.pts is not None:
                self._optional[following].append(packet.pts)
                if len(self._optional) > 64:  # The frames that these waited for were lost.
                    del self._optional[next(iter(self._optional))]
                if not self._every_picture:
                    return
            if mark:
                packet.pts = _TAGS_FROM + mark.number
        try:
            frames = self._context.decode(packet)
        except av.FFmpegError:
            # Recordings often start between keyframes: that is not damage.
            self.damaged += self._started
            return
        for frame in frames:
            entry = self._entry(frame) if frame.pts in self._marked else None
            if self._entering:
                if entry is None or entry.packet != self._entering.packet:
                    continue  # In an open group of pictures, some are shown before their keyframe.
                entry, self._entering = self._entering, None
                self._last_pts, self._last_dts, self._pts_disorder = entry.stamps
                self._optional.pop(frame.pts or 0, None)
            self._started = True
            self.damaged += frame.is_corrupt
            before = self._optional.pop(frame.pts, ()) if frame.pts is not None else ()
            if not self._every_picture:
                yield from (Decoded(pts * self._tick_s, 0.0, None, True) for pts in sorted(before))
            optional = self._every_picture and any(frame.pts in group for group in self._optional.values())
            stated_s = (frame.duration or 0) * self._tick_s
            yield Decoded(self._stamp(frame), stated_s, frame, optional, None if optional else entry)

    def _entry(self, frame: av.VideoFrame) -> Entry:
        """Also gives the frame its own pts back."""
        mark, droppable = self._marked[frame.pts or 0]
        frame.pts = mark.pts
        return Entry(mark, droppable, (self._last_pts, self._last_dts, self._pts_disorder), self.damaged)

    def _stamp(self, frame: av.VideoFrame) -> float | None:
        """The pts, unless it is out of order more often than the dts, as with B-frames in AVI."""
        pts, dts = frame.pts, frame.dts
        if pts is not None and dts is not None and self._last_pts is not None and self._last_dts is not None:
            self._pts_disorder += (pts <= self._last_pts) - (dts <= self._last_dts)
        self._last_pts, self._last_dts = pts, dts
        stamp = dts if pts is None or self._pts_disorder > 1 else pts
        return None if stamp is None else stamp * self._tick_s
