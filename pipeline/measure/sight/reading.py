"""The few numbers about a thumbnail that visibility and health are judged from.

They are ranks over a grid of cells, so that on-screen text, lamps and single vehicles do not sway them.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from pipeline.measure.cells import cell_means, ranked

_GRID = (16, 12)
_INNER, _FAR, _NEAR = slice(1, 11), slice(2, 8), slice(7, 11)
"""Rows of the grid. Distant things lie in the upper middle of nearly every camera's picture."""
_CELL = np.ones((8, 10), np.uint8)
_BAR_LEVEL = 6


@dataclass(frozen=True, slots=True)
class Reading:
    """Levels and detail are on a scale from 0 for black to 255 for white."""

    miniature: np.ndarray
    """80x48, whatever the picture's shape."""
    level: float
    highlights: float
    skyward: float
    """How much brighter the top is than the bottom, as a share of `level`."""
    burnt: float
    """The share of the distance that is pure white."""
    shadows: float
    """How far the distance's darkest spots lie under the brightest areas, from 0 to 1. Fog lifts them."""
    far_detail: float
    near_detail: float
    grain: float
    """The detail of the plainest parts of the distance, less what pixel noise would explain."""
    structure: float
    """The coarse detail of the busiest parts."""
    sharpness: float
    """Their fine detail, as a share of that. Fog lowers both alike, and blur only the fine."""


def read(thumbnail: np.ndarray, grey_range: tuple[int, int] = (0, 255)) -> Reading:
    black, gain = grey_range[0], 255 / (grey_range[1] - grey_range[0])
    thumbnail = _without_bars(thumbnail, black)
    half = cv2.resize(thumbnail, (160, 96))
    miniature = cv2.resize(half, (80, 48))
    fine, middling, coarse = (_detail(picture) * gain for picture in (thumbnail, half, miniature))
    levels = (cell_means(miniature, *_GRID) - black) * gain
    darkest = (ranked(cv2.erode(half, _CELL)[4::8, 5::10][_FAR], 0.15) - black) * gain
    level, highlights = max(1.0, float(levels[_INNER].mean())), ranked(levels[_INNER], 0.96)

    busiest = np.argsort(coarse[_INNER], axis=None)[-40:]
    edges, shapes = fine[_INNER].take(busiest), coarse[_INNER].take(busiest)
    return Reading(
        miniature=miniature,
        level=level,
        highlights=highlights,
        skyward=float(levels[1:5].mean() - levels[_NEAR].mean()) / level,
        burnt=np.count_nonzero(levels[_FAR] > 248) / levels[_FAR].size,
        shadows=min(1.0, max(0.0, 1 - darkest / max(highlights, 1.0))),
        far_detail=_typical(fine[_FAR]),
        near_detail=ranked(fine[_NEAR], 0.5),
        # Halving a picture halves its noise, and leaves its texture.
        grain=2 * ranked(middling[_FAR], 0.25) - ranked(fine[_FAR], 0.25),
        structure=float(shapes[20]),
        sharpness=ranked(edges / (shapes + 0.01), 0.5),
    )


def _detail(picture: np.ndarray) -> np.ndarray:
    return cell_means(cv2.absdiff(picture, cv2.blur(picture, (3, 3))), *_GRID)


def _typical(detail: np.ndarray) -> float:
    """A mean in which the busiest cells count for little."""
    return float(np.sqrt(np.minimum(detail, ranked(detail, 0.85))).mean() ** 2)


def _without_bars(thumbnail: np.ndarray, black: int) -> np.ndarray:
    """Letterbox bars, which come in equal pairs, would pass for deep shadows and sharp edges."""
    limit = black + _BAR_LEVEL
    if thumbnail[1, 1] > limit or thumbnail[-2, -2] > limit:
        return thumbnail
    spans = []
    for axis in (1, 0):
        lit = thumbnail.max(axis=axis) > limit
        before, after = int(lit.argmax()), int(lit[::-1].argmax())
        is_pair = before > 1 and abs(before - after) <= 2 and len(lit) - before - after > 40
        spans.append(slice(before + 1, -after - 1) if is_pair else slice(None))
    return thumbnail[spans[0], spans[1]]
