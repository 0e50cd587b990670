"""What has changed between the pictures that the detector saw, once the camera's own motion is taken out."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from pipeline.measure.machines.alignment import aligned, camera_move
from pipeline.measure.machines.relief import CELL, Relief, changes

_SLOW_S = 1.5
"""A bucket that digs hardly moves between two detections, so pictures this far apart are compared too."""


@dataclass(frozen=True)
class Stir:
    before: np.ndarray
    """Laid over `after`. Both are grey, since fine structure alone cannot be followed far."""
    after: np.ndarray
    step_s: float
    changed: np.ndarray
    moved: np.ndarray
    """By cell; see `changes`."""


@dataclass(slots=True)
class _Earlier:
    time_s: float
    relief: Relief
    move: np.ndarray
    """From the latest picture to this one."""
    stirred: np.ndarray
    """The cells that have been seen to change since."""


class Stirring:
    def __init__(self) -> None:
        self._earlier: deque[_Earlier] = deque()

    def take(self, time_s: float, relief: Relief, objects: np.ndarray, shift: np.ndarray) -> Stir | None:
        """None for the first picture. `shift` is the camera's since the last, as far as it is known."""
        history, stir, shape = self._earlier, None, relief.grey.shape
        if history and history[-1].relief.grey.shape != shape:
            history.clear()
        if history:
            while len(history) > 1 and time_s - history[1].time_s >= _SLOW_S:
                history.popleft()
            last, first = history[-1], history[0]
            move = camera_move(last.relief.detail, relief.detail, objects, shift)
            before = _laid_over(last.relief, move)
            changed, moved = np.array(changes(before, relief)) & _covered(move, shape)
            near = cv2.dilate(changed.astype(np.uint8), np.ones((3, 3))) > 0
            for earlier in history:
                earlier.move = earlier.move @ move
            if first is not last and time_s - first.time_s < 2 * _SLOW_S:
                # Not where something has moved and since stopped, which would outlast the movement.
                slow = np.array(changes(_laid_over(first.relief, first.move), relief)) & ~first.stirred
                changed, moved = (changed, moved) | (slow & _covered(first.move, shape))
            for earlier in history:
                earlier.stirred |= near
            stir = Stir(before.grey, relief.grey, time_s - last.time_s, changed, moved)
        history.append(_Earlier(time_s, relief, np.eye(3), np.zeros(np.array(shape) // CELL, bool)))
        return stir


def _laid_over(relief: Relief, move: np.ndarray) -> Relief:
    return Relief(aligned(relief.grey, move), aligned(relief.detail, move))


def _covered(move: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The cells that both pictures show."""
    cells = np.diag([CELL, CELL, 1.0])
    whole = np.full(np.array(shape) // CELL, 255, np.uint8)
    shown = aligned(whole, np.linalg.inv(cells) @ move @ cells, beyond=0)
    return cv2.erode(shown, np.ones((3, 3))) > 240
