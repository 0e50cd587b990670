"""Video files and images as sources."""

from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from itertools import chain, pairwise
from pathlib import Path
from typing import Literal

import av
from av.container import InputContainer
from av.stream import Disposition

from detectors.errors import DetectorError
from detectors.images import read_image
from pipeline.errors import SourceError
from pipeline.sources.clock import Clock
from pipeline.sources.decoder import DECODER_OPTIONS, MAX_PIXELS, Decoded, Decoder, Entry
from pipeline.sources.frame import Frame
from pipeline.sources.packets import PacketMark, read_packets
from pipeline.sources.picture import Picture, View
from pipeline.sources.start_time import start_of
from sinks.checkpoint import CheckpointError

_TEXT_FORMATS = {"tty", "bin", "xbin", "idf", "adf"}  # FFmpeg can render text as video.
_USUAL_BYTES_A_SECOND = 250_000
_PACKETS_A_BOOKMARK = 10
_LONGEST_LEAD = 300
"""Packets within which a keyframe must come out of the decoder."""

Reach = Literal["seek", "count", "decode"]
"""How to get to a bookmark, from the quickest way to the surest."""


@dataclass(frozen=True)
class Bookmark:
    """A keyframe from which decoding can go on as if it had come from the start."""

    index: int
    entry: Entry
    clock: Clock
    view: View


class ImageFile:
    damage: str | None = None

    def __init__(self, path: Path) -> None:
        self._path = path

    def frames(self) -> Generator[Frame, None, None]:
        try:
            image = av.VideoFrame.from_ndarray(read_image(self._path), format="bgr24")
        except DetectorError as error:
            raise SourceError(str(error)) from error
        yield Frame(0, 0.0, 0.0, Picture(image, View.of(image)))


class VideoFile:
    def __init__(
        self,
        path: Path,
        every_picture: bool = True,
        threads: int = 1,
        zone: tzinfo | None = None,
        pulse: Callable[[], None] = lambda: None,
    ) -> None:
        """`zone` is that of the recorder's clock. `pulse` is called for every packet read."""
        self._path = path
        self._every_picture = every_picture
        self._threads = threads
        self._zone = zone
        self._pulse = pulse
        self.stated_start: datetime | None = None
        """Known from the first frame on. It may lack a zone."""
        self.damage: str | None = None
        self.cut_short = False

    def stated_duration_s(self) -> float:
        """The length that the header claims. Where it claims none, a guess from the file's size."""
        try:
            with self.opened() as (container, stream):
                stated_s = _stream_duration_s(stream) or (container.duration or 0) / av.time_base
                return stated_s or (container.size or 0) / _USUAL_BYTES_A_SECOND
        except SourceError:
            return 0.0

    def frames(self, since: Bookmark | None = None, reach: Reach = "seek") -> Generator[Frame, None, None]:
        """Raises `CheckpointError` if the bookmark cannot be reached that way."""
        first_index = since.index if since else 0
        bookmark = since if first_index and reach != "decode" else None
        with self.opened() as (container, stream):
            decoder = Decoder(stream, self._threads, self._every_picture)
            clock = bookmark.clock.copy() if bookmark else Clock(decoder.nominal_step_s)
            stated = self.stated_start = start_of(self._path, container.metadata, self._zone)
            start = stated if stated and stated.tzinfo else None
            view, end_s = bookmark.view if bookmark else None, 0.0
            decoding = self._decode(container, stream, decoder, bookmark.entry if bookmark else None, reach)
            pairs = pairwise(chain(decoding, [None]))
            for index, (decoded, following) in enumerate(pairs, bookmark.index if bookmark else 0):
                assert decoded is not None
                picture = None
                if decoded.frame is not None:
                    view = view or View.of(decoded.frame, stream.sample_aspect_ratio)
                    picture = Picture(decoded.frame, view)
                    if decoded.entry:
                        bookmark = Bookmark(index, decoded.entry, clock.copy(), view)
                time_s = clock.place(decoded.stamp_s, following and following.stamp_s)
                end_s = time_s + clock.duration(decoded.stated_duration_s)
                if index >= first_index:
                    captured = start and start + timedelta(seconds=time_s)
                    yield Frame(index, time_s, end_s, picture, decoded.optional, captured, bookmark)

            if view is None:
                raise SourceError(
                    f"no frame can be decoded: the video is damaged, encrypted or over {MAX_PIXELS // 10**6} "
                    "megapixels. Export it again as H.264."
                )
            stated_s = None if container.format.name == "mpegts" else _stream_duration_s(stream)
            if stated_s and end_s < stated_s - max(1.0, 0.001 * stated_s):
                self.cut_short = True
                self.damage = (
                    f"the file stops at {end_s:.1f} s of {stated_s:.1f} s; the readable part was processed"
                )
            elif decoder.damaged:
                self.damage = "some frames are damaged; the readable part was processed"

    def _decode(
        self,
        container: InputContainer,
        stream: av.VideoStream,
        decoder: Decoder,
        entry: Entry | None,
        reach: Reach,
    ) -> Iterator[Decoded]:
        first, mark_from = entry.packet if entry else None, 0
        if entry:
            decoder.enter(entry)
        try:
            for number, packet in read_packets(container, stream, first, reach == "seek", self._pulse):
                mark = None
                if packet.is_keyframe and number >= mark_from:
                    mark = first if first and not mark_from else PacketMark.of(number, packet)
                    mark_from = number + _PACKETS_A_BOOKMARK
                yield from decoder.decode(packet, mark)
                if first and number == first.number + _LONGEST_LEAD and decoder.is_entering:
                    raise CheckpointError("its keyframe cannot be decoded alone")
        except av.FFmpegError:
            decoder.damaged += 1
        yield from decoder.decode(None)

    @contextmanager
    def opened(self) -> Iterator[tuple[InputContainer, av.VideoStream]]:
        try:
            # The prefix keeps a colon in the name from being read as a protocol.
            container = av.open(f"file:{self._path}", options=dict(DECODER_OPTIONS))
        except (av.FFmpegError, OSError) as error:
            raise SourceError(self._why_unreadable()) from error
        with container:
            if container.format.name in _TEXT_FORMATS:
                raise SourceError(self._why_unreadable())
            streams = [
                video for video in container.streams.video if not video.disposition & Disposition.attached_pic
            ]
            if not streams:
                raise SourceError("no video stream: the file holds only sound or data. Give a video file.")
            best = container.streams.best("video")
            stream = next((video for video in streams if video is best), streams[0])
            if stream.codec_context is None:
                raise SourceError("the video's codec is not supported. Export it again as H.264.")
            yield container, stream

    def _why_unreadable(self) -> str:
        try:
            with self._path.open("rb") as file:
                head = file.read(12)
        except OSError as error:
            return f"cannot open the file: {error.strerror}. Check its path and permissions."
        if not head:
            return "empty file: nothing was recorded. Copy or record it again."
        if head[4:8] == b"ftyp":
            return (
                "no moov atom: the recorder stopped before writing the MP4's index. "
                "Copy the finished file, or repair it with a tool such as untrunc."
            )
        return "not a video file, or its header is damaged. Check that it opens in a player."


def _stream_duration_s(stream: av.VideoStream) -> float | None:
    if stream.duration and stream.time_base:
        return stream.duration * float(stream.time_base)
    try:  # Matroska keeps a tag with the time at which the stream ends.
        hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))
    except (KeyError, ValueError):
        return None
    return hours * 3600 + minutes * 60 + seconds - (stream.start_time or 0) * float(stream.time_base or 0)
