"""Video files and images as sources."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import chain, pairwise
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from detectors.errors import DetectorError
from detectors.images import read_image
from pipeline.errors import SourceError
from pipeline.sources.clock import Clock
from pipeline.sources.decoder import DECODER_OPTIONS, MAX_PIXELS, Decoded, Decoder
from pipeline.sources.frame import Frame
from pipeline.sources.picture import Picture, View

_TEXT_FORMATS = {"tty", "bin", "xbin", "idf", "adf"}  # FFmpeg can render text as video.
_USUAL_BYTES_A_SECOND = 250_000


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
        self, path: Path, every_picture: bool = True, threads: int = 1, start: datetime | None = None
    ) -> None:
        self._path = path
        self._every_picture = every_picture
        self._threads = threads
        self._start = start
        self.damage: str | None = None

    def stated_duration_s(self) -> float:
        """The length that the header claims. Where it claims none, a guess from the file's size."""
        try:
            with self.opened() as (container, stream):
                stated_s = _stream_duration_s(stream) or (container.duration or 0) / av.time_base
                return stated_s or (container.size or 0) / _USUAL_BYTES_A_SECOND
        except SourceError:
            return 0.0

    def frames(self) -> Generator[Frame, None, None]:
        with self.opened() as (container, stream):
            decoder = Decoder(stream, self._threads, self._every_picture)
            clock = Clock(decoder.nominal_step_s)
            start = self._start or _recorded_start(container)
            view, end_s = None, 0.0
            pairs = pairwise(chain(self._decode(container, stream, decoder), [None]))
            for index, (decoded, following) in enumerate(pairs):
                assert decoded is not None
                time_s = clock.place(decoded.stamp_s, following and following.stamp_s)
                end_s = time_s + clock.duration(decoded.stated_duration_s)
                picture = None
                if decoded.frame is not None:
                    view = view or View.of(decoded.frame, stream.sample_aspect_ratio)
                    picture = Picture(decoded.frame, view)
                captured = start and start + timedelta(seconds=time_s)
                yield Frame(index, time_s, end_s, picture, decoded.optional, captured)

            if view is None:
                raise SourceError(
                    f"no frame can be decoded: the video is damaged, encrypted or over {MAX_PIXELS // 10**6} "
                    "megapixels. Export it again as H.264."
                )
            stated_s = None if container.format.name == "mpegts" else _stream_duration_s(stream)
            if stated_s and end_s < stated_s - max(1.0, 0.001 * stated_s):
                self.damage = (
                    f"the file stops at {end_s:.1f} s of {stated_s:.1f} s; the readable part was processed"
                )
            elif decoder.damaged:
                self.damage = "some frames are damaged; the readable part was processed"

    @staticmethod
    def _decode(container: InputContainer, stream: av.VideoStream, decoder: Decoder) -> Iterator[Decoded]:
        try:
            for packet in container.demux(stream):
                yield from decoder.decode(packet)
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


def _recorded_start(container: InputContainer) -> datetime | None:
    try:
        start = datetime.fromisoformat(container.metadata["creation_time"])
    except (KeyError, ValueError):
        return None
    # A time with no zone would be a guess, and recorders with no clock write their epoch.
    return start if start.tzinfo and 1990 < start.year < 2200 else None
