"""How far a person stands from the ground that a machine covers."""

import math

import cv2
import numpy as np

from pipeline.ground import Ground
from pipeline.rules.boxes import Box, cut_sides, foot_of

_FOOTPRINT_M2 = 20.0
_DEPTH_M = 2.5, 7.0
"""A box shows a machine's width but not its depth. One that looks narrow is seen end on."""
_FOOTPRINT_SHARE = 0.4
"""Of the box's height, where there is no calibration."""
_TILT = math.radians(30)
"""How steeply a camera is taken to look down, which foreshortens both people and the ground."""
_LOWEST_MACHINE_M = 1.7


def measured_m(ground: Ground, person: Box, machine: Box) -> float | None:
    """None where either stands beyond the calibration's horizon."""
    left, top, right, bottom = machine
    middle = (left + right) / 2
    pixels = foot_of(person), (left, bottom), (right, bottom), (middle, bottom), (middle, bottom - 1)
    positions = [position for pixel in pixels if (position := ground.position(*pixel))]
    if len(positions) < len(pixels):
        return None
    feet, *others = np.array(positions)
    first, second, front, behind = others - feet  # From the person, so that map grids lose no digits.
    depth_m = float(np.clip(_FOOTPRINT_M2 / max(math.dist(first, second), 0.1), *_DEPTH_M))
    depth_m = min(depth_m, ground.distance_m((middle, bottom), (middle, top)) or depth_m)
    back = depth_m * (behind - front) / math.dist(behind, front)
    footprint = np.array([first, second, second + back, first + back], np.float32)
    return max(0.0, -cv2.pointPolygonTest(footprint, (0.0, 0.0), True))


def estimated_m(person: Box, height_px: float, height_m: float, machine: Box, size: tuple[int, int]) -> float:
    """With the person, `height_px` tall when upright, as the yardstick."""
    left, top, right, bottom = machine
    (x, y), scale = foot_of(person), height_m * math.cos(_TILT) / max(height_px, 1.0)
    across_m = scale * max(0.0, left - x, x - right)
    along_m = scale / math.sin(_TILT) * max(0.0, y - bottom, bottom - _FOOTPRINT_SHARE * (bottom - top) - y)
    cut = cut_sides(machine, size)
    if not (cut[1] or cut[3]):
        # Someone who looks taller than the machine is well in front of it, wherever their feet show.
        range_m = scale * max(size)  # For a lens that takes in 53 degrees.
        along_m = max(along_m, range_m * (_LOWEST_MACHINE_M / (scale * max(bottom - top, 1.0)) - 1))
    return math.hypot(across_m, along_m)
