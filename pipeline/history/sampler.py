"""Reading a few pixels of a decoded picture, without converting the rest."""

import numpy as np
from av.video.reformatter import ColorRange

from pipeline.sources.picture import Picture

_PLANAR = {"yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p"}
_TO_LIMITED = bytes(round(16 + level * 219 / 255) for level in range(256))
_COPY_WIDTH = 640


class Sampler:
    def __init__(self, points: np.ndarray, size: tuple[int, int]) -> None:
        self._shares = (points + 0.5) / size
        self._copy_size = _COPY_WIDTH, max(2, round(_COPY_WIDTH * size[1] / size[0] / 2) * 2)
        self._layout: object = None
        self._offsets: list[np.ndarray] = []

    def sample(self, picture: Picture) -> bytes:
        """Limited-range Y, then U, then V, at each point."""
        frame = picture.frame
        if (name := frame.format.name) not in _PLANAR:
            copies = picture.planes(self._copy_size)
            return b"".join(
                copy.take(_offsets(self._shares, copy.shape[1], len(copy), copy.shape[1])).tobytes()
                for copy in copies
            )
        planes = frame.planes
        layout = name, frame.width, frame.height, planes[0].line_size, planes[1].line_size, picture.view
        if layout != self._layout:
            shares = self._shares
            for _ in range(picture.view.quarter_turns):
                shares = np.column_stack([1 - shares[:, 1], shares[:, 0]])
            self._layout = layout
            self._offsets = [_offsets(shares, plane.width, plane.height, plane.line_size) for plane in planes]
        y, u, v = (
            np.frombuffer(memoryview(plane), np.uint8).take(offsets).tobytes()
            for plane, offsets in zip(planes, self._offsets, strict=True)
        )
        return (y.translate(_TO_LIMITED) if frame.color_range == ColorRange.JPEG else y) + u + v


def _offsets(shares: np.ndarray, width: int, height: int, line_size: int) -> np.ndarray:
    x, y = np.minimum(shares * (width, height), (width - 1, height - 1)).astype(np.intp).T
    return y * line_size + x
