"""From what has changed in a picture to whether one machine has moved, and how fast it travels."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from pipeline.measure.flow import flow
from pipeline.measure.machines.passers import Passers
from pipeline.measure.machines.relief import CELL
from pipeline.measure.machines.stirring import Stir
from trackers.machines.kinds import Kind
from trackers.machines.machine import area, overlap
from trackers.machines.movement import TRAVELLING

_MOVED = {Kind.STANDING: 0.008, Kind.MOBILE: 0.02, Kind.TRUCK: 0.08}
"""The share of its box that must change. A truck's load stirs without it."""
_COVERED, _TRUCK_COVERED = 0.25, 0.5
_ENCLOSED = 0.7
_LEAST_CLEAR = 0.3
_REACH = 0.15
"""How far beyond its box a machine may move, as a share of the box. Detectors often leave a bucket out."""
_MARGIN = 0.08
_LEAST_SPOTS = 6
_WINDOW = 15
_RIGID = 0.7


def cells_of(boxes: Sequence[np.ndarray], shape: tuple[int, ...], margin: float = 0.0) -> np.ndarray:
    """Boxes are in a relief's pixels, and `margin` is a share of each."""
    marked = np.zeros(shape, bool)
    for box in boxes:
        pad = margin * math.sqrt(area(box))
        left, top, right, bottom = (
            np.maximum((box + np.array([-pad, -pad, pad, pad])) / CELL, 0).round().astype(int)
        )
        marked[top:bottom, left:right] = True
    return marked


def gauged(
    stir: Stir,
    passers: Passers,
    box: np.ndarray,
    others: Sequence[np.ndarray],
    kind: Kind,
    new: bool,
    drift: np.ndarray,
) -> tuple[float, float]:
    """1 if it moved, 0 if not, and NaN if it was covered; and its speed, in its own sizes a second.

    `drift` is how its box has moved lately, in the same unit.
    """
    shape = stir.changed.shape
    # One that stands wholly within the box of a larger one is measured all the same.
    others = [other for other in others if area(other) < area(box) or overlap(box, other)[1] < _ENCLOSED]
    whole, taken = cells_of([box], shape), cells_of(others, shape, _MARGIN)
    near = cells_of([box], shape, _REACH)
    own = passers.own(stir, near, taken, new)
    clear = whole & ~taken
    if (own & (near if kind is Kind.STANDING else whole)).sum() > _MOVED[kind] * max(
        clear.sum(), _LEAST_CLEAR * whole.sum()
    ):
        return 1.0, _speed(stir, box, clear, kind, drift)
    # Any part of a machine may be at work, but a truck is still if some of it is.
    covered = (whole & stir.moved & ~own).sum() > (
        _TRUCK_COVERED if kind is Kind.TRUCK else _COVERED
    ) * whole.sum()
    return (math.nan, math.nan) if covered else (0.0, 0.0)


def _speed(stir: Stir, box: np.ndarray, clear: np.ndarray, kind: Kind, drift: np.ndarray) -> float:
    """That of its lower part, since an arm or a tipping body says nothing about travel."""
    left, top, right, bottom = np.maximum(box, 0).astype(int)
    crop, size = stir.after[top:bottom, left:right], math.sqrt(area(box))
    corners = cv2.goodFeaturesToTrack(crop, 80, 0.05, max(2, size / 16)) if min(crop.shape) > 8 else None
    if corners is None:
        return 0.0
    spots = corners.reshape(-1, 2) + np.array([left, top])
    spots = spots[clear[tuple((spots[:, ::-1] // CELL).astype(int).T)]]
    if len(spots) < _LEAST_SPOTS:
        return 0.0
    moves = flow(stir.before, stir.after, spots, _WINDOW, fine=True)
    # Ground that has just been uncovered matches nothing, and does not lead back to where it is.
    back = flow(stir.after, stir.before, spots - np.nan_to_num(moves), _WINDOW, fine=True)
    found = np.hypot(*(moves + back).T) < 1
    velocities = moves / size / stir.step_s
    velocities, (across, down) = velocities[found], ((spots[found] - box[:2]) / (box[2:] - box[:2])).T
    speeds, low = np.hypot(*velocities.T), (down > 0.5) & (down < 0.92) & (abs(across - 0.5) < 0.4)
    if low.sum() < _LEAST_SPOTS / 2:
        return 0.0
    if kind is not Kind.STANDING:
        return float(np.median(speeds[low]))
    # Slewing moves the counterweight as fast as travel does, but not the tracks, nor the boom the same way.
    moving = speeds > TRAVELLING / 2
    if moving.sum() < _LEAST_SPOTS:
        return 0.0
    usual = np.median(velocities[moving], axis=0)
    along = np.hypot(*(velocities - usual).T) < 0.25 * np.hypot(*usual)
    if along.sum() < _RIGID * moving.sum() or along[low].mean() < 0.3:
        return 0.0
    # A thin boom cannot always be followed. Then the box, which it carries along, speaks for it.
    with_boom = down[along].min() < 0.3 or np.hypot(*(drift - usual)) < 0.5 * np.hypot(*usual)
    return float(np.hypot(*usual)) if with_boom and down[along].max() > 0.85 else 0.0
