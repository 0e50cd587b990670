"""A decoded picture, converted only when and how someone needs it."""

import threading
from dataclasses import dataclass
from typing import Any, SupportsFloat

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter

_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}
_PLAIN_LUMA = {"yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p", "nv12", "gray"}
_BT601 = 6
_MOST_STRETCH = 4
"""No format has pixels further from square. A header that says so is damaged."""
_scalers = threading.local()


@dataclass(frozen=True, slots=True)
class View:
    """How a player shows a source: its size after pixel aspect and rotation."""

    width: int
    height: int
    quarter_turns: int = 0

    @classmethod
    def of(cls, frame: av.VideoFrame, pixel_aspect: SupportsFloat | None = None) -> "View":
        aspect = float(pixel_aspect or 1)
        stretch = aspect if 1 / _MOST_STRETCH <= aspect <= _MOST_STRETCH else 1
        width, height = max(1, round(frame.width * stretch)), frame.height
        turns = round(frame.rotation / 90) % 4
        return cls(height, width, turns) if turns % 2 else cls(width, height, turns)


@dataclass(frozen=True, slots=True)
class Picture:
    """Every conversion is upright and of the size asked for, whatever size the frame is stored at."""

    frame: av.VideoFrame
    view: View

    @property
    def byte_count(self) -> int:
        return sum(plane.buffer_size for plane in self.frame.planes)

    @property
    def colour_tags(self) -> tuple[int, int, int]:
        """FFmpeg's codes for the matrix, primaries and transfer of `planes`."""
        matrix = _BT601 if self.frame.format.is_rgb else self.frame.colorspace
        return matrix, self.frame.color_primaries, self.frame.color_trc

    def bgr(self, size: tuple[int, int] | None = None) -> np.ndarray:
        width, height = self._stored_size(size or (self.view.width, self.view.height))
        frame = self.frame
        if frame.format.name == "yuv420p" and not (width % 2 or height % 2):
            frame = _scaled_420(frame, width, height)  # So that the colour conversion takes its fast path.
        return self._upright(
            np.ascontiguousarray(_reformat("bgr", frame, width, height, "bgr24").to_ndarray())
        )

    def grey(self, size: tuple[int, int]) -> np.ndarray:
        """A small copy for measuring."""
        width, height = self._stored_size(size)
        if self.frame.format.name not in _PLAIN_LUMA:
            return self._upright(_plane(_reformat("grey", self.frame, width, height, "gray"), 0).copy())
        return self._upright(_scaled(_plane(self.frame, 0), width, height))

    def planes(self, size: tuple[int, int]) -> list[np.ndarray]:
        """Writable, limited-range Y, U and V planes, for an even `size`."""
        width, height = self._stored_size(size)
        frame = self.frame
        if frame.format.name in ("yuv420p", "yuvj420p") and width < frame.width and height < frame.height:
            frame = _scaled_420(frame, width, height)  # Three times as fast as FFmpeg's scaler.
        stored = (frame.format.name, frame.width, frame.height)
        if stored != ("yuv420p", width, height) or frame.color_range == ColorRange.JPEG:
            frame = _reformat("planes", frame, width, height, "yuv420p", dst_color_range=ColorRange.MPEG)
        return [self._upright(_plane(frame, index).copy()) for index in range(3)]

    def _stored_size(self, size: tuple[int, int]) -> tuple[int, int]:
        return (size[1], size[0]) if self.view.quarter_turns % 2 else size

    def _upright(self, pixels: np.ndarray) -> np.ndarray:
        return cv2.rotate(pixels, _TURNS[self.view.quarter_turns]) if self.view.quarter_turns else pixels


def _scaled(plane: np.ndarray, width: int, height: int) -> np.ndarray:
    if plane.shape[1] > 2 * width:
        # Two bilinear steps average sixteen pixels, at a fraction of the cost of averaging them all.
        plane = cv2.resize(plane, (2 * width, 2 * height))
    return cv2.resize(plane, (width, height))


def _scaled_420(frame: av.VideoFrame, width: int, height: int) -> av.VideoFrame:
    if (width, height) == (frame.width, frame.height):
        return frame
    steps = enumerate((1, 2, 2))
    planes = [_scaled(_plane(frame, index), width // step, height // step).ravel() for index, step in steps]
    scaled = av.VideoFrame.from_numpy_buffer(np.concatenate(planes).reshape(-1, width), "yuv420p")
    scaled.colorspace, scaled.color_range = frame.colorspace, frame.color_range
    return scaled


def _plane(frame: av.VideoFrame, index: int) -> np.ndarray:
    plane = frame.planes[index]
    return np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)[
        : plane.height, : plane.width
    ]


def _reformat(
    use: str, frame: av.VideoFrame, width: int, height: int, pixels: str, **colour: Any
) -> av.VideoFrame:
    # A scaler is slow to set up and cannot be shared between threads.
    if (scaler := getattr(_scalers, use, None)) is None:
        setattr(_scalers, use, scaler := VideoReformatter())
    interpolation = Interpolation.AREA if width < frame.width else Interpolation.BILINEAR
    interpolation |= Interpolation.FULL_CHR_H_INT  # Scaling straight to BGR otherwise tints the picture.
    return scaler.reformat(frame, width, height, pixels, interpolation=interpolation, threads=1, **colour)
