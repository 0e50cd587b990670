"""Annotated H.264 with the source's own timing, and annotated stills."""

from contextlib import ExitStack
from copy import copy
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import av

from sinks.atomic import write_whole
from sinks.checkpoint import FileMark, cut_back, mark_of
from sinks.errors import writing
from sinks.jpeg import jpeg
from sinks.result import FrameResult
from sinks.video.fragments import Appender, append_index
from sinks.video.overlay import Overlay, even_size

START_NOTE = "media_s="
"""A video's comment says when in its source it starts."""
_TICKS = 90_000
_FRAGMENT_S = 2
_LONGEST_FRAME = 3600 * _TICKS
"""MP4 cannot hold a frame's duration past a few hours."""
# Fragments, written through at once, leave a playable file after a crash.
_MP4_OPTIONS = {
    "movflags": "frag_keyframe+empty_moov+default_base_moof+frag_discont+skip_trailer",
    "flush_packets": "1",
    "use_editlist": "0",
    "avoid_negative_ts": "disabled",
}
_X264_OPTIONS = {"preset": "ultrafast", "crf": "24", "x264-params": "cabac=1:deblock=0,0"}


@dataclass
class VideoState:
    overlay: Overlay = field(default_factory=Overlay)
    header: tuple[Fraction, tuple[int, int, int]] | None = None
    """The rate and colour tags, which every later encoder must repeat."""
    start_s: float = 0.0
    keyframe_s: float = 0.0
    last_pts: int = -1
    end_pts: int = 0
    fragments: int = 0
    mark: FileMark | None = None


class AnnotatedVideo:
    def __init__(self, path: Path, threads: int = 1, state: VideoState | None = None) -> None:
        """With a `state` from `checkpoint`, the file is continued from there."""
        self._path = path
        self._threads = threads
        self._state = state or VideoState()
        self._stream: av.VideoStream | None = None
        self._closing = ExitStack()
        self._held: av.Packet | None = None
        self._closed = False
        if state and state.mark:
            cut_back(path, state.mark)

    def write(self, result: FrameResult) -> None:
        if result.pixels is None:
            return
        state = self._state
        frame = av.VideoFrame.from_numpy_buffer(state.overlay.draw(result).packed(), format="yuv420p")
        if state.header is None:
            state.start_s = result.media_s
        frame.time_base, frame.pts = Fraction(1, _TICKS), self._pts(result.media_s)
        if frame.pts - state.last_pts > _LONGEST_FRAME:
            self._end_encoder(state.end_pts)
        state.last_pts, state.end_pts = frame.pts, round((result.end_s - state.start_s) * _TICKS)
        if result.media_s - state.keyframe_s >= _FRAGMENT_S:
            frame.pict_type, state.keyframe_s = av.video.frame.PictureType.I, result.media_s
        with writing(self._path):
            self._stream = self._stream or self._start_encoder(result)
            self._mux(self._stream.encode(frame))

    def checkpoint(self, next_s: float | None) -> VideoState:
        """Put every frame so far into the file. `next_s` is the time of the one to come, if that is known."""
        state = self._state
        until_pts = state.end_pts if next_s is None else self._pts(next_s)
        self._end_encoder(state.end_pts if until_pts - state.last_pts > _LONGEST_FRAME else until_pts)
        state.mark = mark_of(self._path) if state.header else None
        return copy(state)

    def close(self) -> None:
        closed, self._closed = self._closed, True
        self._end_encoder(self._state.end_pts)
        if self._state.fragments and not closed:
            with writing(self._path):
                append_index(self._path)

    def _pts(self, time_s: float) -> int:
        return max(self._state.last_pts + 1, round((time_s - self._state.start_s) * _TICKS))

    def _mux(self, packets: list[av.Packet]) -> None:
        for packet in packets:
            self._mux_held(packet.pts or 0)
            self._held = packet

    def _mux_held(self, until_pts: int) -> None:
        """Packets wait for their successor, which is what says how long they last."""
        if self._held is not None:
            packet, self._held = self._held, None
            packet.duration = max(1, until_pts - (packet.pts or 0))
            self._state.fragments += packet.is_keyframe
            self._container.mux(packet)

    def _end_encoder(self, until_pts: int) -> None:
        stream, self._stream = self._stream, None
        with writing(self._path), self._closing:
            if stream is not None:
                self._mux(stream.encode())
                self._mux_held(until_pts)

    def _start_encoder(self, result: FrameResult) -> av.VideoStream:
        assert result.pixels is not None
        state = self._state
        appender = Appender(self._closing.enter_context(self._path.open("ab" if state.header else "wb")))
        appender.muted = state.header is not None
        if state.header is None:
            rate = Fraction(1 / max(result.end_s - result.media_s, 1 / 240)).limit_denominator(1001)
            state.header = rate or Fraction(1), result.pixels.colour_tags
        options = _MP4_OPTIONS | {"fragment_index": str(state.fragments + 1)}
        self._container = self._closing.enter_context(av.open(appender, "w", "mp4", options))
        self._container.metadata["comment"] = f"{START_NOTE}{state.start_s:.3f}"
        stream = self._container.add_stream("libx264", state.header[0], options=_X264_OPTIONS)
        assert isinstance(stream, av.VideoStream)
        context = stream.codec_context
        context.width, context.height = even_size(result.size)
        context.pix_fmt = "yuv420p"
        context.colorspace, context.color_primaries, context.color_trc = state.header[1]
        context.time_base = stream.time_base = Fraction(1, _TICKS)
        context.thread_count, context.thread_type = self._threads, "FRAME"
        self._container.start_encoding()
        appender.muted = False
        return stream


class AnnotatedImage:
    def __init__(self, path: Path) -> None:
        self._path = path

    def write(self, result: FrameResult) -> None:
        write_whole(self._path, annotated_jpeg(result))

    def close(self) -> None:
        pass


def annotated_jpeg(result: FrameResult) -> bytes:
    width, height = result.size
    return jpeg(Overlay().draw(result).bgr()[:height, :width], 90)
