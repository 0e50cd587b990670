"""A metre grid laid on the picture, by which to see whether a calibration fits the ground."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from pipeline.ground import Ground
from pipeline.web.drawing.shapes import DrawnPoint

_STEPS_M = [digit * 10.0**power for power in range(8) for digit in (1, 2, 5)]
_MOST_LINES = 40
_MARGIN = 0.5
_NEAREST = 0.2
"""Of the nearest known point's depth. Closer than that, lines would run behind the camera."""


class Grid(BaseModel):
    step_m: float
    lines: list[tuple[float, float, float, float]]


def metre_grid(points: Sequence[DrawnPoint]) -> Grid:
    """Raises ValueError, with the cause and the remedy, where the points do not fix the ground."""
    ground = Ground.through([point.pixel for point in points], [point.metres for point in points])
    to_picture = np.linalg.inv(np.array(ground.rows))
    metres = np.array([point.metres for point in points])
    span = np.ptp(metres, axis=0)
    margin = np.minimum(_MARGIN * span.max(), 2 * span)
    step = next(step for step in _STEPS_M if (span + 2 * margin).max() / step <= _MOST_LINES or step > 1e7)
    low = np.floor((metres.min(axis=0) - margin) / step) * step
    high = np.ceil((metres.max(axis=0) + margin) / step) * step
    least_depth = _NEAREST * (metres @ to_picture[2, :2] + to_picture[2, 2]).min()

    ends = [((x, low[1], 1), (x, high[1], 1)) for x in np.arange(low[0], high[0] + step / 2, step)]
    ends += [((low[0], y, 1), (high[0], y, 1)) for y in np.arange(low[1], high[1] + step / 2, step)]
    lines = []
    for pair in ends:
        near, far = sorted(np.array(pair) @ to_picture.T, key=lambda point: point[2])
        if far[2] > least_depth:
            if near[2] < least_depth:
                near = near + (far - near) * (least_depth - near[2]) / (far[2] - near[2])
            lines.append(np.round([*near[:2] / near[2], *far[:2] / far[2]], 1).tolist())
    return Grid(step_m=step, lines=lines)
