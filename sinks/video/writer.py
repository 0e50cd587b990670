"""Annotated H.264 with the source's own timing, and annotated stills."""

from fractions import Fraction
from pathlib import Path

import av
import cv2

from sinks.errors import writing
from sinks.result import FrameResult
from sinks.video.overlay import Overlay, even_size

_TICKS = 90_000
_FRAGMENT_S = 2
# Fragments, written through at once, leave a playable file after a crash.
MP4_OPTIONS = {"movflags": "frag_keyframe+empty_moov+default_base_moof", "flush_packets": "1"}
_X264_OPTIONS = {"preset": "ultrafast", "crf": "24", "x264-params": "cabac=1:deblock=0,0"}


class AnnotatedVideo:
    def __init__(self, path: Path, threads: int = 1) -> None:
        self._path = path
        self._threads = threads
        self._overlay = Overlay()
        self._stream: av.VideoStream | None = None
        self._start_s = 0.0
        self._last_pts = -1
        self._keyframe_s = 0.0
        self._end_pts = 0
        self._held: av.Packet | None = None

    def write(self, result: FrameResult) -> None:
        if result.pixels is None:
            return
        frame = av.VideoFrame.from_numpy_buffer(self._overlay.draw(result).packed(), format="yuv420p")
        with writing(self._path):
            if self._stream is None:
                self._stream, self._start_s = self._open(result), result.media_s
            frame.time_base = Fraction(1, _TICKS)
            frame.pts = self._last_pts = max(
                self._last_pts + 1, round((result.media_s - self._start_s) * _TICKS)
            )
            self._end_pts = round((result.end_s - self._start_s) * _TICKS)
            if result.media_s - self._keyframe_s >= _FRAGMENT_S:
                frame.pict_type, self._keyframe_s = av.video.frame.PictureType.I, result.media_s
            for packet in self._stream.encode(frame):
                self._mux_held(packet.pts or 0)
                self._held = packet

    def close(self) -> None:
        if self._stream is None:
            return
        stream, self._stream = self._stream, None
        with writing(self._path), self._container:
            for packet in stream.encode():
                self._mux_held(packet.pts or 0)
                self._held = packet
            self._mux_held(self._end_pts)

    def _mux_held(self, until_pts: int) -> None:
        """Packets wait for their successor, which is what says how long they last."""
        if self._held is not None:
            packet, self._held = self._held, None
            packet.duration = max(1, until_pts - (packet.pts or 0))
            self._container.mux(packet)

    def _open(self, result: FrameResult) -> av.VideoStream:
        assert result.pixels is not None
        self._container = av.open(f"file:{self._path.absolute()}", "w", format="mp4", options=MP4_OPTIONS)
        rate = Fraction(1 / max(result.end_s - result.media_s, 1 / 240)).limit_denominator(1001) or 1
        stream = self._container.add_stream("libx264", rate, options=_X264_OPTIONS)
        assert isinstance(stream, av.VideoStream)
        context = stream.codec_context
        context.width, context.height = even_size(result.size)
        context.pix_fmt = "yuv420p"
        context.colorspace, context.color_primaries, context.color_trc = result.pixels.colour_tags
        context.time_base = stream.time_base = Fraction(1, _TICKS)
        context.thread_count, context.thread_type = self._threads, "FRAME"
        return stream


class AnnotatedImage:
    def __init__(self, path: Path) -> None:
        self._path = path

    def write(self, result: FrameResult) -> None:
        with writing(self._path):
            self._path.write_bytes(annotated_jpeg(result))

    def close(self) -> None:
        pass


def annotated_jpeg(result: FrameResult) -> bytes:
    width, height = result.size
    return cv2.imencode(
        ".jpg", Overlay().draw(result).bgr()[:height, :width], [cv2.IMWRITE_JPEG_QUALITY, 90]
    )[1].tobytes()
