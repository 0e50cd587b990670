"""The small grey copy that every measurement reads."""

import numpy as np

from pipeline.sources.picture import Picture

_LONG_SIDE = 320


def thumbnail(picture: Picture) -> np.ndarray:
    view = picture.view
    scale = _LONG_SIDE / max(view.width, view.height)
    return picture.grey((max(16, round(view.width * scale)), max(16, round(view.height * scale))))
