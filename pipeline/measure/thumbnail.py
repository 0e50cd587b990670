"""The small grey copy that every measurement reads."""

import numpy as np
from av.video.reformatter import ColorRange

from pipeline.sources.picture import Picture

_LONG_SIDE = 320
_LIMITED_RANGE = {"yuv420p", "yuv422p", "yuv444p", "nv12"}


def thumbnail(picture: Picture) -> np.ndarray:
    view = picture.view
    scale = _LONG_SIDE / max(view.width, view.height)
    return picture.grey((max(16, round(view.width * scale)), max(16, round(view.height * scale))))


def grey_range(picture: Picture) -> tuple[int, int]:
    """The thumbnail's levels for black and for white."""
    frame = picture.frame
    limited = frame.format.name in _LIMITED_RANGE and frame.color_range != ColorRange.JPEG
    return (16, 235) if limited else (0, 255)
