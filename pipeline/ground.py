"""From pixels to metres on flat ground, by a homography through points whose positions are known."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

Point = tuple[float, float]

_THINNEST = 0.005
"""Breadth over length. One lane by half a kilometre is still an area."""
_LEAST_RIGIDITY = 0.01
_SMALLEST_SPAN_M = 0.5
_MOST_MISFIT = 0.03
"""Of the points' span in the picture."""


@dataclass(frozen=True)
class Ground:
    rows: tuple[tuple[float, ...], ...]
    """The homography, signed so that its divisor is positive below the horizon."""

    @classmethod
    def through(cls, pixels: Sequence[Point], metres: Sequence[Point]) -> "Ground":
        """Raises ValueError, with the cause and the remedy, where the points do not fix a plane."""
        if len(pixels) < 4:
            raise ValueError(f"{len(pixels)} points cannot fix the ground. Give four or more")
        picture, ground = np.array(pixels, float), np.array(metres, float)
        _check_spread(picture, "in the picture")
        _check_spread(ground, "on the ground")
        if np.ptp(ground, axis=0).max() < _SMALLEST_SPAN_M:
            raise ValueError("the ground positions are under half a metre apart. Give metres, not degrees")
        # Fitted towards the picture, since that is where the errors are even.
        to_picture = _fit(ground, picture)
        landed = _homogeneous(ground) @ to_picture.T
        if landed[:, 2].min() * landed[:, 2].max() <= 0:
            raise ValueError("no camera could see the points in this order. Check for two that are swapped")
        misfit = np.hypot(*(landed[:, :2] / landed[:, 2:] - picture).T) / np.ptp(picture, axis=0).max()
        if misfit.max() > _MOST_MISFIT:
            raise ValueError(
                f"the points disagree by {misfit.max():.0%} of their span, most at point "
                f"{misfit.argmax() + 1}. Check them, and that all lie on flat ground"
            )
        return cls(tuple(map(tuple, (np.linalg.inv(to_picture) * np.sign(landed[0, 2])).tolist())))

    def position(self, x: float, y: float) -> Point | None:
        """In metres. None at the horizon and above it."""
        (a, b, c), (d, e, f), (g, h, i) = self.rows
        divisor = g * x + h * y + i
        return ((a * x + b * y + c) / divisor, (d * x + e * y + f) / divisor) if divisor > 0 else None

    def distance_m(self, first: Point, second: Point) -> float | None:
        start, end = self.position(*first), self.position(*second)
        return math.dist(start, end) if start and end else None


def _check_spread(points: np.ndarray, where: str) -> None:
    for (first, one), (second, other) in combinations(enumerate(points.tolist(), 1), 2):
        if one == other:
            raise ValueError(f"points {first} and {second} are the same {where}. Move or remove one")
    length, breadth = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    if breadth > _THINNEST * length:
        # Points fix a homography if the identity is the only one that leaves them all in place.
        even = _homogeneous(points) @ _evening(points).T
        strengths = np.linalg.svd(_equations(even, even), compute_uv=False)
        if strengths[7] > _LEAST_RIGIDITY * strengths[0]:
            return
    raise ValueError(
        f"too many of the points lie in a row {where}. Give four with no three in a row, "
        "such as two on each side of the road"
    )


def _fit(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    before, after = _evening(source), _evening(target)
    equations = _equations(_homogeneous(source) @ before.T, _homogeneous(target) @ after.T)
    return np.linalg.inv(after) @ np.linalg.svd(equations)[2][-1].reshape(3, 3) @ before


def _equations(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    zeros = np.zeros_like(source)
    return np.block([[source, zeros, -target[:, :1] * source], [zeros, source, -target[:, 1:2] * source]])


def _evening(points: np.ndarray) -> np.ndarray:
    """The map that centres the points and spreads them alike every way, so that map grids lose no digits."""
    scale = np.linalg.inv(np.linalg.cholesky(np.cov(points.T)))
    return np.vstack([np.column_stack([scale, -scale @ points.mean(axis=0)]), [0, 0, 1]])


def _homogeneous(points: np.ndarray) -> np.ndarray:
    return np.column_stack([points, np.ones(len(points))])
