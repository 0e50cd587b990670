"""Telling a frozen picture from a still scene.

Both stay the same, give or take the encoder's noise. But a live sensor flickers, and traffic does not all
halt in the same instant.
"""

import math
import statistics
from typing import Literal

import cv2
import numpy as np

from pipeline.measure.observer import Look
from pipeline.measure.sight.reading import Reading

_MOVED_LEVELS = 10
_LEAST_MOVEMENT = 0.001
"""Of the picture's pixels, as is flicker."""
_LEAST_FLICKER = 0.15
_FLICKER_MEMORY_S = 20.0
_RUN = 3
"""Looks in a row. A keyframe or a light being switched changes only one."""
_BUSY_EVERY_S, _STILL_EVERY_S = 0.14, 0.3

Halt = Literal["nothing", "one", "many"]


class FreezeWatch:
    def __init__(self) -> None:
        self._flickers: list[float] = []
        self._usual_flicker = 0.0
        self._usual_detail = 0.0
        self._anchor: np.ndarray | None = None
        self._run = 0
        self._moving: tuple[np.ndarray, float] | None = None
        """The pixels that moved at the last look, and the recent share of such pixels."""
        self._halted: Halt = "nothing"
        """What stopped dead in mid-picture, when movement last ended."""
        self._was_halted = self._has_lived = False
        self._due_s = -math.inf

    def look(self, look: Look) -> None:
        earlier, thumbnail = look.earlier, look.thumbnail
        if earlier is None:
            self._run, self._moving, self._halted = 0, None, "nothing"
        if earlier is None or look.time_s < self._due_s:
            return
        self._due_s = look.time_s + (_BUSY_EVERY_S if look.changed else _STILL_EVERY_S)
        margin = len(thumbnail) // 10  # A recorder's clock may tick on over a frozen picture.
        difference = cv2.absdiff(earlier[margin:-margin:2], thumbnail[margin:-margin:2])
        moved = cv2.threshold(difference, _MOVED_LEVELS, 255, cv2.THRESH_BINARY)[1]
        movement = cv2.countNonZero(moved) / moved.size
        self._flickers.append(max(0.0, cv2.countNonZero(difference) / moved.size - 3 * movement))
        recent = self._moving[1] if self._moving else movement
        if movement > max(_LEAST_MOVEMENT, recent / 10):
            self._run += 1
            self._moving = moved, (recent + movement) / 2
            if self._run >= _RUN:
                self._halted, self._has_lived = "nothing", True
            return
        if self._moving and self._run >= _RUN:
            self._halted = _halt_of(self._moving[0])
        self._run, self._moving = 0, None

    def is_suspect(self, reading: Reading, step_s: float) -> bool:
        """Whether the looks since the last call are those of a frozen picture."""
        flickers, self._flickers = self._flickers, []
        middle = reading.miniature[5:-5]
        if self._anchor is None or cv2.norm(self._anchor, middle, cv2.NORM_INF) > _MOVED_LEVELS:
            self._anchor, still = middle, False
        else:
            still = True
        if self._was_halted and not still:  # Something lives on, though too small to count as movement.
            self._halted = "nothing"
        self._was_halted = halted = self._halted != "nothing"
        if not flickers:
            return False
        flicker = statistics.median_low(flickers)
        if not 0.6 * self._usual_detail < reading.far_detail < 1.6 * self._usual_detail:
            # Fog, dusk or blur changes how much noise the encoder lets through.
            self._usual_flicker, self._usual_detail = flicker, reading.far_detail
        silenced = (
            self._usual_flicker > _LEAST_FLICKER / (4 if halted else 1) and flicker < self._usual_flicker / 10
        )
        # Some encoders repeat a still scene exactly, so repeats alone prove nothing once it has moved.
        repeated = flicker == 0 and (halted or not self._has_lived)
        if still and (silenced or repeated or self._halted == "many"):
            return True
        self._has_lived |= flicker > 0
        self._usual_flicker += (flicker - self._usual_flicker) * step_s / _FLICKER_MEMORY_S
        return False


def _halt_of(moved: np.ndarray) -> Halt:
    """What stopped, given the last pixels to move."""
    cells = (cv2.resize(moved, (32, 16), interpolation=cv2.INTER_AREA) > 16).astype(np.uint8)
    centres = cv2.connectedComponentsWithStats(cv2.dilate(cells, np.ones((2, 2))))[3][1:]
    # At the edges things leave the picture, and when nearly all of it changes, that is the light.
    inside = np.count_nonzero(np.abs(centres / (32, 16) - 0.5).max(axis=1, initial=0) < 0.38)
    if not inside or cv2.countNonZero(moved) > 0.6 * moved.size:
        return "nothing"
    return "many" if inside >= 3 or cells.any(axis=0).mean() > 0.4 else "one"
