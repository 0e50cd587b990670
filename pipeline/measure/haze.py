"""Restoring the contrast that fog has taken, before the detector sees the picture.

After He, Sun and Tang's dark channel prior: in clear air every large patch holds something dark, so the
darkest value in a patch tells how thick the veil over it is.
"""

import cv2
import numpy as np

from pipeline.measure.cells import ranked

_LONG_SIDE = 80
_PATCH = (19, 9)
"""Wider than tall, since distance changes mostly from row to row."""
_REMOVED = 0.9
_MOST_GAIN = 10.0


def dehazed(image: np.ndarray) -> np.ndarray:
    height, width = image.shape[:2]
    scale = _LONG_SIDE / max(height, width)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    small = cv2.resize(cv2.resize(image, (size[0] * 4, size[1] * 4)), size, interpolation=cv2.INTER_AREA)
    airlight = [max(1.0, ranked(channel, 0.97)) for channel in cv2.split(small)]
    darkest = cv2.erode((small / np.array(airlight, np.float32)).min(axis=2), np.ones(_PATCH[::-1], np.uint8))
    gains = 1 / np.maximum(1 - _REMOVED * cv2.blur(darkest, _PATCH), 1 / _MOST_GAIN)
    gain = cv2.resize(gains, (width, height))
    return cv2.merge(
        [
            cv2.add(cv2.multiply(np.subtract(channel, light, dtype=np.float32), gain), light, dtype=cv2.CV_8U)
            for channel, light in zip(cv2.split(image), airlight, strict=True)
        ]
    )
