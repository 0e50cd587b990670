"""Telling a machine's own movement from what passes over it, by where each patch of change came from.

Work begins inside the machine's box. A vehicle, a shadow or a cloud of dust comes from outside.
"""

import cv2
import numpy as np

from pipeline.measure.machines.stirring import Stir

_MOSTLY_OUTSIDE, _HARDLY_OUTSIDE = 0.7, 0.15
_LEAST_CELLS = 4
_LEAST_MOVED = 0.15
_OWN_MEMORY_S = 3.0
_LONGEST_PASSAGE_S = 15.0
"""Whatever moves within a machine's box for longer is taken to be the machine."""
_LONG_AGO_S = 1e6
_NEARBY = np.ones((7, 7), np.uint8)
_CARRIED_ON = 0.35
"""The share of a patch that must lie by a passer's last place, for it to be that passer."""
_KNOWN_SHARE = 0.25
_ENTERING_SHARE = 0.15


class Passers:
    """Follows the change around one machine."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._own_s = np.full(shape, np.inf, np.float32)
        """For each cell, how long ago the machine moved there."""
        self._passing_s = np.full(shape, np.inf, np.float32)
        """For each cell that something was passing over, how long ago that was last outside."""

    def own(self, stir: Stir, inside: np.ndarray, taken: np.ndarray, new: bool) -> np.ndarray:
        """Those of the changed cells that are the machine's own movement.

        `inside` marks the cells in or near its box, and `taken` those in the boxes of other things. Nothing
        is known of where the change on a `new` machine came from.
        """
        changed, step_s = stir.changed, min(stir.step_s, 1.0)
        free = changed & ~taken
        count, patches, stats, _ = cv2.connectedComponentsWithStats(
            cv2.dilate(free.astype(np.uint8), np.ones((3, 3)))
        )
        patches *= free
        self._own_s += step_s

        def cells(where: np.ndarray) -> np.ndarray:
            return np.bincount(patches[where], minlength=count)

        sizes, passing_s = cells(free), np.full(count, np.inf, np.float32)
        self._passing_s[changed & taken] = 0
        nearby_s = cv2.erode(self._passing_s, _NEARBY)
        was_passing = free & (nearby_s < _LONG_AGO_S)
        np.minimum.at(passing_s, patches[was_passing], nearby_s[was_passing] + step_s)
        passing_s[cells(was_passing) < _CARRIED_ON * sizes] = np.inf
        left, top, width, height = stats[:, :4].T
        # Where the box touches the picture's side or foot, there is no outside to come from.
        at_edge = (left <= 2) | (left + width >= free.shape[1] - 2) | (top + height >= free.shape[0] - 2)
        entering = at_edge & np.isinf(passing_s) & (sizes < _ENTERING_SHARE * inside.sum())
        outside = cells(~inside) > _MOSTLY_OUTSIDE * sizes
        passing_s[outside | entering] = 0
        least_known = np.where(np.isinf(passing_s), _LEAST_CELLS, _KNOWN_SHARE * sizes)
        known = cells(self._own_s < _OWN_MEMORY_S) >= least_known
        known |= new & (cells(~inside) < _HARDLY_OUTSIDE * sizes)
        own = ~outside & (known | (passing_s > _LONGEST_PASSAGE_S)) & (sizes >= _LEAST_CELLS)
        own &= cells(stir.moved) > _LEAST_MOVED * sizes
        passing_s[own | (sizes < _LEAST_CELLS)] = np.inf
        self._passing_s = passing_s[patches]
        self._passing_s[changed & taken] = 0  # Should the detector lose it, it is still known.
        self._own_s[own[patches]] = 0
        return own[patches]
