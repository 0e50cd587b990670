"""Clips cut from a source's own packets, without re-encoding."""

import io
import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av

MAX_CLIP_BYTES = 200_000_000
_SHARED_FOR_S = 1.0
"""Events this close together name the same clip."""
_ANALYSIS_LAG_S = 8.0
_TICKS = 90_000
_MP4_CODECS = ("h264", "hevc", "av1", "vp9")

Timed = tuple[float, av.Packet]


@dataclass
class Clip:
    path: Path
    event_s: float
    packets: list[Timed]
    byte_count: int
    template: av.VideoStream

    def write(self, path: Path) -> None:
        is_mp4 = self.path.suffix == ".mp4"
        options = {"movflags": "faststart"} if is_mp4 else {}
        with av.open(f"file:{path.absolute()}", "w", "mp4" if is_mp4 else "matroska", options) as output:
            stream = output.add_stream_from_template(self.template, opaque=True)
            stream.time_base = Fraction(1, _TICKS)
            stamps = clip_stamps([time_s for time_s, _ in self.packets])
            for (_, original), (pts, dts, duration) in zip(self.packets, stamps, strict=True):
                packet = av.Packet(bytes(original))  # Other clips share the original.
                packet.stream, packet.time_base = stream, Fraction(1, _TICKS)
                packet.pts, packet.dts, packet.duration = pts, dts, duration
                packet.is_keyframe = original.is_keyframe
                output.mux(packet)


def clip_stamps(times_s: Sequence[float]) -> list[tuple[int, int, int]]:
    """The pts, dts and duration of packets shown at these times. RTSP sends no dts, so it is worked out."""
    order = sorted(range(len(times_s)), key=times_s.__getitem__)
    rising: list[int] = []
    for index in order:
        ticks = round((times_s[index] - times_s[order[0]]) * _TICKS)
        rising.append(max(ticks, rising[-1] + _TICKS // 1000) if rising else ticks)
    pts = dict(zip(order, rising, strict=True))
    delay = max(rising[index] - pts[index] for index in order)
    duration = rising[-1] // (len(rising) - 1) if len(rising) > 1 else _TICKS // 25
    return [(pts[index], dts - delay, duration) for index, dts in enumerate(rising)]


class Reel:
    """The latest packets of one connection or file. One thread may add while another cuts."""

    def __init__(
        self, stream: av.VideoStream, pre_roll_s: float, post_roll_s: float, save: Callable[[Clip], None]
    ) -> None:
        # A copy of the stream's parameters, since clips are written after its connection has closed.
        holder = av.open(io.BytesIO(), "w", format="nut")
        self._template = holder.add_stream_from_template(stream, opaque=True)
        self._suffix = ".mp4" if stream.codec_context.codec.canonical_name in _MP4_CODECS else ".mkv"
        self._pre_roll_s = pre_roll_s
        self._span_s = post_roll_s + _SHARED_FOR_S
        self._save = save
        self._groups: deque[list[Timed]] = deque()
        """Each starts with a keyframe."""
        self._bytes = 0
        self.latest_s = float("-inf")
        self._open_clips: list[Clip] = []
        self.last_cut: tuple[float, float, str] | None = None
        """The times of the latest clip's event and first frame, and its name."""
        self._closed = False
        self._lock = threading.Lock()

    @property
    def is_cutting(self) -> bool:
        return bool(self._open_clips)

    @property
    def earliest_s(self) -> float:
        return self._groups[0][0][0] if self._groups else self.latest_s

    def add(self, time_s: float, packet: av.Packet) -> None:
        with self._lock:
            self.latest_s = max(self.latest_s, time_s)
            if packet.is_keyframe:
                self._groups.append([])
            if self._groups:
                self._groups[-1].append((time_s, packet))
                self._bytes += packet.size
            needed_s = time_s - self._pre_roll_s - self._span_s - _ANALYSIS_LAG_S
            while self._bytes > MAX_CLIP_BYTES or (
                len(self._groups) > 1 and self._groups[1][0][0] <= needed_s
            ):
                self._bytes -= sum(old.size for _, old in self._groups.popleft())
            for clip in self._open_clips:
                clip.packets.append((time_s, packet))
                clip.byte_count += packet.size
            self._save_finished()

    def cut(self, time_s: float, stem: Path) -> tuple[Path, float] | None:
        """Start a clip around `time_s`. Returns its future path, and how far into it that time is."""
        with self._lock:
            if not self._groups:
                return None
            if self.last_cut is None or not 0 <= time_s - self.last_cut[0] <= _SHARED_FOR_S:
                groups = list(self._groups)
                while len(groups) > 1 and groups[1][0][0] <= time_s - self._pre_roll_s:
                    del groups[0]
                packets = [timed for group in groups for timed in group]
                path = stem.with_name(stem.name + self._suffix)
                size = sum(packet.size for _, packet in packets)
                self._open_clips.append(Clip(path, time_s, packets, size, self._template))
                self.last_cut = time_s, packets[0][0], path.name
                self._save_finished()
            _, start_s, name = self.last_cut
            return stem.with_name(name), max(0.0, time_s - start_s)

    def close(self) -> None:
        """No more packets will come, so clips end here, and later ones at once."""
        with self._lock:
            self._closed = True
            self._save_finished()

    def _save_finished(self) -> None:
        while self._open_clips:
            clip = self._open_clips[0]
            whole = clip.packets[-1][0] >= clip.event_s + self._span_s or clip.byte_count > MAX_CLIP_BYTES
            if not (whole or self._closed):
                return
            self._save(self._open_clips.pop(0))
