"""One attempt at a camera, on a thread of its own: a blocked socket must hold up nothing else."""

import threading
import time
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass

import av

from pipeline.config.address import Address
from pipeline.config.media import CameraTls
from pipeline.sources.camera.connection import Connection, connect
from pipeline.sources.camera.devices import detached
from pipeline.sources.camera.failures import ENDED, CameraError, explain
from pipeline.sources.camera.packets import Arrival, PacketQueue
from pipeline.sources.camera.timing import CaptureClock, Pacer, PacketClock
from pipeline.sources.decoder import Decoder
from sinks.evidence.clips import Reel

_KEYFRAME_WITHIN_S = 60.0
_REPLAY_WITHIN_S = 2.0
_SHORT_BY_S = 2.0


@dataclass(frozen=True)
class Request:
    """What stays the same from one attempt to the next."""

    address: Address
    tls: CameraTls
    every_picture: bool
    new_reel: Callable[[av.VideoStream], Reel] | None
    recent: deque[tuple[int | None, int]]
    """The stamps and checksums of the latest HLS packets."""


@dataclass(frozen=True)
class Opened:
    """What is needed of a connection, all of which outlives it."""

    decoder: Decoder
    codec: str
    tick_s: float
    pixel_aspect: float
    finite: bool
    reel: Reel | None


class Reader:
    def __init__(self, request: Request) -> None:
        self.packets = PacketQueue()
        self.opened: Opened | None = None
        self.failure: CameraError | None = None
        """Set before `packets` closes, unless a recording was read to its end."""
        self.heard_s = time.monotonic()
        self._request = request
        self._abandoned = threading.Event()
        self.thread = threading.Thread(target=self._run, name="camera reader", daemon=True)
        self.thread.start()

    def abandon(self) -> None:
        """The thread ends at its next packet or timeout. Nothing waits for that."""
        self._abandoned.set()
        self.packets.close()
        if self.opened and self.opened.reel:
            self.opened.reel.close()

    def _run(self) -> None:
        with ExitStack() as closing:
            try:
                self._read(closing.enter_context(connect(self._request.address, self._request.tls)))
            except Exception as error:
                self.failure = explain(error)
            self.packets.close()  # Before the connection, whose goodbye to a frozen camera is slow.

    def _read(self, connection: Connection) -> None:
        stream, finite = connection.stream, connection.finite
        decoder = Decoder(stream, 1, self._request.every_picture)
        tick_s, reel = (
            float(stream.time_base),
            self._request.new_reel(stream) if self._request.new_reel else None,
        )
        aspect = float(stream.sample_aspect_ratio or 1)
        self.opened = Opened(decoder, stream.codec_context.codec.canonical_name, tick_s, aspect, finite, reel)
        clock, capture, pacer = PacketClock(decoder.nominal_step_s), CaptureClock(), Pacer()
        time_s = 0.0
        for packet in self._packets(connection):
            stamp_s = packet.pts * tick_s if connection.stamped and packet.pts is not None else None
            if connection.segmented and not finite and packet.dts is not None:
                self._abandoned.wait(pacer.wait_s(packet.dts * tick_s, time.monotonic()))
            self.heard_s = now_s = time.monotonic()
            time_s = clock.place(stamp_s, None if finite else now_s)
            if reel:
                reel.add(time_s, packet)
            put = self.packets.put_without_loss if finite else self.packets.put
            put(Arrival(packet, time_s, now_s, capture.captured_s(time_s, now_s)))
        if not finite:
            raise CameraError(ENDED)
        if time_s < (stream.duration or 0) * tick_s - _SHORT_BY_S - decoder.nominal_step_s:
            raise CameraError(f"the download stopped {time_s:.1f} s into the video.")

    def _packets(self, connection: Connection) -> Iterator[av.Packet]:
        """From the first keyframe that is new."""
        opened_s, started = time.monotonic(), False
        # Every stream is asked for, or sound alone would keep this from ever returning.
        for packet in connection.container.demux():
            if self._abandoned.is_set():
                return
            if packet.stream_index != connection.stream.index or not packet.size:
                continue
            waited_s = time.monotonic() - opened_s
            if connection.segmented and not connection.finite:
                # A playlist that has stalled offers its last segment again to each new connection.
                mark = packet.pts, zlib.crc32(packet)
                if not started and waited_s < _REPLAY_WITHIN_S and mark in self._request.recent:
                    continue
                self._request.recent.append(mark)
            if started := started or packet.is_keyframe:
                yield detached(packet) if self._request.address.scheme == "device" else packet
            elif waited_s > _KEYFRAME_WITHIN_S:
                raise CameraError("no keyframe came for a minute. Shorten the camera's keyframe interval.")
            else:
                self.heard_s = time.monotonic()
