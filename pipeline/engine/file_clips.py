"""Clips from a file, cut by the same reel as a camera's."""

from collections.abc import Callable, Generator
from contextlib import suppress
from pathlib import Path

import av

from pipeline.sources.camera.timing import PacketClock
from pipeline.sources.decoder import Decoder
from pipeline.sources.files import VideoFile
from sinks.evidence.clips import Reel


class FileClips:
    """Reads the file a second time, only as far as the latest clip needs, and decodes nothing."""

    def __init__(self, path: Path, new_reel: Callable[[av.VideoStream], Reel]) -> None:
        self._reel: Reel | None = None
        self._steps = self._read(path, new_reel)

    def cut(self, time_s: float, stem: Path) -> tuple[Path, float] | None:
        while (self._reel is None or self._reel.latest_s < time_s) and next(self._steps, False):
            pass
        cut = self._reel.cut(time_s, stem) if self._reel else None
        while self._reel and self._reel.is_cutting and next(self._steps, False):
            pass
        return cut

    def close(self) -> None:
        self._steps.close()

    def _read(self, path: Path, new_reel: Callable[[av.VideoStream], Reel]) -> Generator[bool, None, None]:
        with VideoFile(path).opened() as (container, stream):
            self._reel, clock, tick_s = new_reel(stream), None, float(stream.time_base)
            with suppress(av.FFmpegError):  # Analysis reports the damage.
                for packet in container.demux(stream):
                    if packet.size and (clock or packet.is_keyframe):
                        stamp = packet.dts if packet.pts is None else packet.pts
                        if clock is None:  # An edit list may hide the first frames.
                            hidden = (stamp or 0) - (stream.start_time or 0) if packet.is_discard else 0
                            clock = PacketClock(Decoder(stream, 1, True).nominal_step_s, hidden * tick_s)
                        self._reel.add(clock.place(None if stamp is None else stamp * tick_s), packet)
                        yield True
            self._reel.close()
