"""Brightening dark pictures, in which detectors otherwise find little."""

import cv2
import numpy as np

_DARK = 110
_TARGET = 160
_MOST_GAIN = 12


def brightened(image: np.ndarray) -> np.ndarray:
    """The image itself, unless all but its brightest hundredth, such as lamps, is dark."""
    sample = image[::8, ::8].ravel()
    highlights = np.searchsorted(np.bincount(sample).cumsum(), 0.99 * len(sample))
    if highlights >= _DARK:
        return image
    return cv2.convertScaleAbs(image, alpha=min(_MOST_GAIN, _TARGET / max(int(highlights), 1)))
