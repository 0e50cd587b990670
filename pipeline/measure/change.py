"""Whether anything has moved."""

import cv2
import numpy as np

_LEAST_CHANGE = 6
"""Grey levels, averaged over nine pixels."""


def has_changed(before: np.ndarray, after: np.ndarray, watched: np.ndarray | None = None) -> bool:
    """Whether two thumbnails differ by more than noise, anywhere that `watched` is not zero."""
    difference = cv2.blur(cv2.absdiff(before, after), (3, 3))
    noise = cv2.mean(difference)[0]
    least = min(_LEAST_CHANGE, 2 + cv2.mean(after)[0] / 20)  # In the dark, everything has less contrast.
    return cv2.minMaxLoc(difference, watched)[1] > least + 2 * min(noise, 4)
