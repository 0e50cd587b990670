"""A camera as one unbroken run of frames, whatever happens to its connections."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from fractions import Fraction

import av

from pipeline.config.address import Address
from pipeline.config.media import CameraTls
from pipeline.sources.camera.backoff import Backoff
from pipeline.sources.camera.failures import SILENT, CameraError, LoginError
from pipeline.sources.camera.packets import Arrival
from pipeline.sources.camera.reader import Opened, Reader, Request
from pipeline.sources.clock import Clock
from pipeline.sources.decoder import Decoded
from pipeline.sources.frame import Frame
from pipeline.sources.picture import Picture, View
from sinks.evidence.clips import Reel

SILENCE_S = 12.0
_TICK_S = 0.1
_MOST_IN_DECODER = 64
_RECENT_PACKETS = 2000


@dataclass(frozen=True)
class Online:
    """Comes before a connection's first frame."""

    codec: str
    view: View
    """As the camera sends it now. Frames keep the feed's own `view`."""
    finite: bool
    reel: Reel | None
    start_s: float
    """The time of the reel's first packet."""


@dataclass(frozen=True)
class Offline:
    error: CameraError
    retry_s: float


Update = Frame | Online | Offline | None
"""None comes several times a second while there is no news, so that the caller can stop."""


class CameraFeed:
    def __init__(
        self,
        address: Address,
        tls: CameraTls,
        every_picture: bool = True,
        new_reel: Callable[[av.VideoStream], Reel] | None = None,
        after: tuple[int, float] = (0, 0.0),
        size: tuple[int, int] | None = None,
        known_live: bool = False,
        on_decoded: Callable[[float], None] = lambda _: None,
    ) -> None:
        """`after` is the frames and seconds that earlier runs covered. `on_decoded` times each packet.

        Frames are shown at `size`, or else at that of the first connection.
        """
        self._on_decoded = on_decoded
        self.dropped = 0
        self.behind_s = 0.0
        """How long the latest live packet waited to be decoded."""
        self._request = Request(address, tls, every_picture, new_reel, deque(maxlen=_RECENT_PACKETS))
        self._index, self._end_s = after
        self._known_live = known_live
        self._size = size
        self.view: View | None = None
        self._captured_s: float | None = None

    def updates(self) -> Generator[Update, None, None]:
        """For ever, unless the address is a recording."""
        backoff = Backoff()
        while True:
            reader, before_s = Reader(self._request), None
            try:
                for update in self._connection(reader):
                    before_s = update.start_s if isinstance(update, Online) else before_s
                    yield update
                return
            except CameraError as error:
                streamed_s = 0.0 if before_s is None else self._end_s - before_s
                offline = Offline(
                    error.with_traceback(None), backoff.wait_s(streamed_s, isinstance(error, LoginError))
                )
            finally:
                reader.abandon()
                reader.thread.join(_TICK_S)
            retry_at = time.monotonic() + offline.retry_s
            yield offline
            # Cameras allow few viewers, so the last attempt must be gone first.
            while time.monotonic() < retry_at or reader.thread.is_alive():
                time.sleep(_TICK_S)
                yield None

    def _connection(self, reader: Reader) -> Iterator[Update]:
        clock: Clock | None = None
        start_s, done_s = 0.0, 0.0
        for found in self._decoded(reader):
            if found is None:
                yield None
                continue
            assert reader.opened is not None
            opened, (decoded, arrival) = reader.opened, found
            if clock is None:
                assert decoded.frame is not None
                view = View.of(decoded.frame, Fraction(opened.pixel_aspect))
                self.view = self.view or (View(*self._size, view.quarter_turns) if self._size else view)
                clock = Clock(opened.decoder.nominal_step_s)
                if opened.finite:  # It starts over, so what was covered before is passed by.
                    done_s = self._end_s
                else:
                    start_s = self._end_s + max(
                        0.0, arrival.captured_s - (self._captured_s or arrival.captured_s)
                    )
                yield Online(opened.codec, view, opened.finite, opened.reel, start_s - arrival.time_s)
            time_s = start_s + clock.place(arrival.time_s)
            if time_s + clock.step_s / 2 < done_s:
                yield None
                continue
            assert self.view is not None
            picture = None if decoded.frame is None else Picture(decoded.frame, self.view)
            self._index, self._end_s = self._index + 1, time_s + clock.step_s
            captured = None if opened.finite else self._captured(arrival)
            yield Frame(self._index - 1, time_s, self._end_s, picture, decoded.optional, captured)

    def _captured(self, arrival: Arrival) -> datetime:
        self._known_live = True
        self._captured_s = max(arrival.captured_s, self._captured_s or arrival.captured_s)
        return datetime.now(UTC) - timedelta(seconds=time.monotonic() - self._captured_s)

    def _decoded(self, reader: Reader) -> Iterator[tuple[Decoded, Arrival] | None]:
        """Frames in the order they are shown, each with the packet that it came from."""
        inside: dict[int, Arrival] = {}
        undecoded_since_s: float | None = None
        started = False

        def decode(opened: Opened, packet: av.Packet | None) -> Iterator[tuple[Decoded, Arrival]]:
            nonlocal undecoded_since_s, started
            began = time.perf_counter()
            frames = list(opened.decoder.decode(packet))
            self._on_decoded(time.perf_counter() - began)
            for decoded in frames:
                source = inside.pop(round((decoded.stamp_s or 0) / opened.tick_s), None)
                if source is not None and (started := started or decoded.frame is not None):
                    undecoded_since_s = None
                    yield decoded, source

        while not reader.packets.finished:
            arrival, dropped = reader.packets.get(_TICK_S)
            self.dropped, self._index = self.dropped + dropped, self._index + dropped
            if arrival is None or reader.opened is None:
                if time.monotonic() - reader.heard_s > SILENCE_S and not reader.packets.closed:
                    raise CameraError(SILENT)
                yield None
                continue
            if reader.opened.finite and self._known_live:
                raise CameraError("the live stream has ended, and only its recording is offered.")
            self.behind_s = 0.0 if reader.opened.finite else time.monotonic() - arrival.arrived_s
            if undecoded_since_s is None:
                undecoded_since_s = arrival.time_s
            elif arrival.time_s - undecoded_since_s > SILENCE_S:
                raise CameraError("the video cannot be decoded. Turn off the camera's stream encryption.")
            packet = arrival.packet
            # The stamp is only a tag from here on, so it must be there, and be its own.
            if packet.pts is None or packet.pts in inside:
                packet.pts = max(inside, default=0) + 1
            packet.dts, inside[packet.pts] = None, arrival
            if len(inside) > _MOST_IN_DECODER:
                del inside[next(iter(inside))]
            yield from decode(reader.opened, packet)
            if undecoded_since_s is not None:
                yield None
        if reader.opened is not None:
            yield from decode(reader.opened, None)
        if reader.failure:
            raise reader.failure
