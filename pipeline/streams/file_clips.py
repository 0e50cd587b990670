"""Clips from files, cut by the same reel as a camera's."""

from collections import deque
from collections.abc import Callable, Generator
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import av
from av.container import InputContainer

from pipeline.errors import SourceError
from pipeline.sources.camera.timing import PacketClock
from pipeline.sources.decoder import Decoder
from pipeline.sources.files import VideoFile
from pipeline.sources.footage import Footage
from pipeline.sources.gaps import NAME_PRECISION_S, seconds_between
from pipeline.sources.packets import PacketMark, read_packets
from pipeline.sources.start_time import start_of
from sinks.checkpoint import CheckpointError
from sinks.evidence.clips import Reel

_SEAMLESS_S = 0.3


@dataclass(frozen=True)
class _Keyframe:
    position: int
    offset_s: float
    time_s: float
    packet: PacketMark
    clock: PacketClock


ClipsState = tuple[_Keyframe | None, tuple[float, float, str] | None]


class FileClips:
    """Reads the footage a second time, only as far as the latest clip needs, and decodes nothing.

    A clip runs on into the next segment where that follows at once and is coded alike.
    """

    def __init__(
        self,
        footage: Footage,
        new_reel: Callable[[av.VideoStream], Reel],
        pre_roll_s: float,
        pulse: Callable[[], None],
        state: ClipsState | None = None,
    ) -> None:
        self._footage = footage
        self._new_reel = new_reel
        self._pre_roll_s = pre_roll_s
        self._pulse = pulse
        self._reel: Reel | None = None
        self._steps: Generator[bool, None, None] | None = None
        self._keyframes: deque[_Keyframe] = deque()
        """Those in the reel."""
        self._position = -1
        keyframe, self._last_cut = state or (None, None)
        if keyframe:
            self._start(keyframe.position, keyframe.offset_s, keyframe)

    def cut(self, time_s: float, stem: Path) -> tuple[Path, float] | None:
        begun = [entry for entry in self._footage.progress.offsets if entry[1] <= time_s]
        rolled = sum(offset_s <= time_s - self._pre_roll_s for _, offset_s in begun)
        self._read_until(time_s, needed=begun[max(0, rolled - 1)][0] if begun else 0)
        for position, offset_s in begun[max(0, rolled - 1) :]:
            if self._position < position:
                self._start(position, offset_s)
                self._read_until(time_s, position)
        if self._reel is None or self._steps is None:
            return None
        self._reel.last_cut = self._last_cut
        cut, self._last_cut = self._reel.cut(time_s, stem), self._reel.last_cut
        while self._reel.is_cutting and next(self._steps, False):
            pass
        return cut

    def checkpoint(self) -> ClipsState:
        return self._keyframes[0] if self._keyframes else None, self._last_cut

    def close(self) -> None:
        if self._steps:
            self._steps.close()

    def _read_until(self, time_s: float, needed: int) -> None:
        """Unless the reader is in a segment before the `needed` one, which it can then skip."""
        while self._steps and self._position >= needed and (not self._reel or self._reel.latest_s < time_s):
            if not next(self._steps, False):
                return

    def _start(self, position: int, offset_s: float, keyframe: _Keyframe | None = None) -> None:
        self.close()
        self._reel, self._position = None, position
        self._keyframes = deque([keyframe] if keyframe else [])
        self._steps = self._read(position, offset_s, keyframe)

    def _read(self, first: int, offset_s: float, keyframe: _Keyframe | None) -> Generator[bool, None, None]:
        paths, coding, seek = self._footage.paths, None, True
        position = first
        stated: datetime | None = None
        with suppress(SourceError):  # Analysis reports what cannot be read.
            while position < len(paths) and position not in self._footage.limits:
                with VideoFile(paths[position]).opened() as (container, stream):
                    earlier, stated = (
                        stated,
                        start_of(paths[position], container.metadata, self._footage.zone),
                    )
                    if coding is None or self._reel is None:
                        self._reel, coding = self._new_reel(stream), _coding(stream)
                    else:
                        following_s = self._following(position, offset_s, earlier, stated, stream)
                        if following_s is None or _coding(stream) != coding:
                            break
                        self._position, offset_s = position, following_s
                    try:
                        yield from self._fill(container, stream, offset_s, keyframe, seek)
                    except CheckpointError:
                        if not seek:
                            break
                        coding, seek = None, False
                        continue
                position, keyframe = position + 1, None
        if self._reel:
            self._reel.close()

    def _following(
        self,
        position: int,
        offset_s: float,
        earlier: datetime | None,
        stated: datetime | None,
        stream: av.VideoStream,
    ) -> float | None:
        """Where the next segment begins, if it follows at once. The analysis may not have reached it yet."""
        assert self._reel is not None
        end_s = self._reel.latest_s + Decoder(stream, 1, True).nominal_step_s
        advance_s = seconds_between(earlier, stated)
        if advance_s and abs(offset_s + advance_s - end_s) > NAME_PRECISION_S:
            return None
        known_s = dict(self._footage.progress.offsets).get(position, end_s)
        return known_s if abs(known_s - end_s) < _SEAMLESS_S else None

    def _fill(
        self,
        container: InputContainer,
        stream: av.VideoStream,
        offset_s: float,
        first: _Keyframe | None,
        seek: bool,
    ) -> Generator[bool, None, None]:
        reel, keyframes, tick_s = self._reel, self._keyframes, float(stream.time_base or 0)
        assert reel is not None
        clock, mark = (copy(first.clock), first.packet) if first else (None, None)
        with suppress(av.FFmpegError):
            for number, packet in read_packets(container, stream, mark, seek, self._pulse):
                if not (clock or packet.is_keyframe):
                    continue
                stamp = packet.dts if packet.pts is None else packet.pts
                if clock is None:  # An edit list may hide the first frames.
                    hidden = (stamp or 0) - (stream.start_time or 0) if packet.is_discard else 0
                    clock = PacketClock(Decoder(stream, 1, True).nominal_step_s, hidden * tick_s)
                before = copy(clock) if packet.is_keyframe else None
                time_s = offset_s + clock.place(None if stamp is None else stamp * tick_s)
                reel.add(time_s, packet)
                if before:
                    keyframes.append(
                        _Keyframe(self._position, offset_s, time_s, PacketMark.of(number, packet), before)
                    )
                    while len(keyframes) > 1 and keyframes[1].time_s <= reel.earliest_s:
                        keyframes.popleft()
                yield True


def _coding(stream: av.VideoStream) -> tuple[object, ...]:
    context = stream.codec_context
    return context.name, context.width, context.height, context.extradata
