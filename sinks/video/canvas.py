"""Drawing on YUV 4:2:0 planes, which saves converting every frame to RGB and back."""

import functools
import importlib.util
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, int, int]
"""Limited-range Y, U and V."""
Sprite = tuple[np.ndarray, np.ndarray, np.ndarray]


def colour(rgb: str) -> Colour:
    pixel = np.full((2, 2, 3), list(bytes.fromhex(rgb)), np.uint8)
    values = cv2.cvtColor(pixel, cv2.COLOR_RGB2YUV_I420).ravel()
    return int(values[0]), int(values[4]), int(values[5])


@functools.cache
def _font(height: int) -> ImageFont.FreeTypeFont:
    # Matplotlib's font covers most alphabets; importing Matplotlib to find it would be slow.
    spec = importlib.util.find_spec("matplotlib")
    assert spec is not None and spec.origin is not None
    return ImageFont.truetype(Path(spec.origin).parent / "mpl-data/fonts/ttf/DejaVuSans-Bold.ttf", height)


@functools.lru_cache(2048)
def plate(text: str, height: int, background: Colour) -> Sprite:
    """Text on a solid ground, in black or white, whichever reads better."""
    font, margin = _font(height), max(2, height // 3)
    size = (int(font.getlength(text)) + 2 * margin + 1) // 2 * 2, (height + margin + 3) // 2 * 2
    luma = Image.new("L", size, background[0])
    ImageDraw.Draw(luma).text(
        (margin, size[1] / 2), text, 16 if background[0] > 125 else 235, font, anchor="lm"
    )
    half = size[1] // 2, size[0] // 2
    return np.asarray(luma), np.full(half, background[1], np.uint8), np.full(half, background[2], np.uint8)


class Canvas:
    def __init__(self, planes: Sequence[np.ndarray]) -> None:
        self.planes = planes
        self.height, self.width = planes[0].shape

    def boxes(self, boxes: np.ndarray, paint: Colour, thickness: int) -> None:
        """Outlines of (N, 4) boxes, on even pixels so that their colour does not bleed."""
        half = max(1, thickness // 2)
        for left, top, right, bottom in (boxes / 2).round().astype(int).tolist():
            for plane, value, scale in zip(self.planes, paint, (2, 1, 1), strict=True):
                x1, y1, x2, y2, edge = left * scale, top * scale, right * scale, bottom * scale, half * scale
                plane[y1 : y1 + edge, x1:x2] = plane[max(y2 - edge, 0) : y2, x1:x2] = value
                plane[y1:y2, x1 : x1 + edge] = plane[y1:y2, max(x2 - edge, 0) : x2] = value

    def paths(self, paths: Sequence[np.ndarray], paint: Colour, thickness: int, closed: bool = False) -> None:
        """Smooth lines through (N, 2) points."""
        fixed = [(path * 8).astype(np.int32) for path in paths]  # Three fractional bits; four halves them.
        cv2.polylines(self.planes[0], fixed, closed, (paint[0],), thickness, cv2.LINE_AA, 3)
        for plane, value in zip(self.planes[1:], paint[1:], strict=True):
            cv2.polylines(plane, fixed, closed, (value,), max(1, thickness // 2 + 1), cv2.LINE_8, 4)

    def stamp(self, sprite: Sprite, x: float, y: float) -> None:
        """Put a sprite's top left corner near (x, y), wholly inside the picture where it fits."""
        height, width = sprite[0].shape
        left = max(0, min(int(x), self.width - width)) // 2
        top = max(0, min(int(y), self.height - height)) // 2
        for plane, part, scale in zip(self.planes, sprite, (2, 1, 1), strict=True):
            area = plane[
                top * scale : top * scale + part.shape[0], left * scale : left * scale + part.shape[1]
            ]
            area[:] = part[: area.shape[0], : area.shape[1]]

    def bgr(self) -> np.ndarray:
        return cv2.cvtColor(self.packed(), cv2.COLOR_YUV2BGR_I420)

    def packed(self) -> np.ndarray:
        return np.concatenate([plane.ravel() for plane in self.planes]).reshape(-1, self.width)


class Wash:
    """Translucent fills that stay put. However many there are, they cost one pass over the picture."""

    def __init__(self, size: tuple[int, int], areas: Sequence[tuple[np.ndarray, Colour]]) -> None:
        self._offsets = []
        for index, scale in enumerate((1, 2, 2)):
            offset = np.zeros((size[1] // scale, size[0] // scale), np.int8)
            for points, paint in areas:
                cv2.fillPoly(
                    offset, [(points / scale).round().astype(np.int32)], ((paint[index] - 128) // 4,)
                )
            self._offsets.append(offset)

    def apply(self, canvas: Canvas) -> None:
        for plane, offset in zip(canvas.planes, self._offsets, strict=True):
            cv2.add(plane, offset, dst=plane, dtype=cv2.CV_8U)
