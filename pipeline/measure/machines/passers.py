"""Telling a machine's own movement from what passes over it, by where each patch of change came from.

Work begins inside the machine's box. A vehicle, a shadow or a cloud of dust comes from outside.
"""

import cv2
import numpy as np

_MOSTLY_OUTSIDE = 0.7
_LEAST_CELLS = 4
_OWN_MEMORY_S = 3.0
_LONGEST_PASSAGE_S = 15.0
"""Whatever moves within a machine's box for longer is taken to be the machine."""
_ENTERING_SHARE = 0.15


class Passers:
    """Follows the change around one machine."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._own_s = np.full(shape, np.inf, np.float32)
        """For each cell, how long ago the machine moved there."""
        self._passing_s = np.full(shape, np.inf, np.float32)
        """For each cell that something was passing over, how long ago that was last outside."""

    def own(
        self, changed: np.ndarray, inside: np.ndarray, taken: np.ndarray, step_s: float, new: bool
    ) -> np.ndarray:
        """Those of the `changed` cells that are the machine's own movement.

        `inside` marks the cells in or near its box, and `taken` those in the boxes of other things. Nothing
        is known of where the change on a `new` machine came from.
        """
        free = changed & ~taken
        count, patches, stats, _ = cv2.connectedComponentsWithStats(
            cv2.dilate(free.astype(np.uint8), np.ones((3, 3)))
        )
        patches *= free
        self._own_s += step_s

        def cells(where: np.ndarray) -> np.ndarray:
            return np.bincount(patches[where], minlength=count)

        sizes, passing_s = cells(free), np.full(count, np.inf, np.float32)
        was_passing = np.isfinite(self._passing_s)
        np.minimum.at(passing_s, patches[was_passing], self._passing_s[was_passing] + step_s)
        left, top, width, height = stats[:, :4].T
        # Where the box touches the picture's side or foot, there is no outside to come from.
        at_edge = (left <= 2) | (left + width >= free.shape[1] - 2) | (top + height >= free.shape[0] - 2)
        entering = at_edge & np.isinf(passing_s) & (sizes < _ENTERING_SHARE * inside.sum())
        outside = cells(~inside) > _MOSTLY_OUTSIDE * sizes
        passing_s[outside | entering] = 0
        known = new | (cells(self._own_s < _OWN_MEMORY_S) >= _LEAST_CELLS)
        own = ~outside & (known | (passing_s > _LONGEST_PASSAGE_S)) & (sizes >= _LEAST_CELLS)
        passing_s[own | (sizes < _LEAST_CELLS)] = np.inf
        self._passing_s = passing_s[patches]
        self._passing_s[changed & taken] = 0  # Should the detector lose it, it is still known.
        self._own_s[own[patches]] = 0
        return own[patches]
