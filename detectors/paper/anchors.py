"""Anchor shapes: the published ones, and new ones fitted to a data set by k-means."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from detectors.paper.blueprint import Anchors, Blueprint, as_anchors
from detectors.paper.switches import RcnnSwitches, SiteSwitches, Yolov3Switches, Yolov4Switches

STANDARD: Anchors = (
    ((10, 13), (16, 30), (33, 23)),
    ((30, 61), (62, 45), (59, 119)),
    ((116, 90), (156, 198), (373, 326)),
)
TINY: Anchors = (((10, 14), (23, 27), (37, 58)), ((81, 82), (135, 169), (344, 319)))
FOUR_LEVELS: Anchors = (
    ((8, 11), (18, 16), (15, 38)),
    ((38, 27), (34, 61), (72, 55)),
    ((56, 120), (121, 106), (95, 217)),
    ((174, 246), (296, 152), (370, 317)),
)
PAPER_RATIOS = (1.4, 1.7, 0.667)
REACH = 4.0
"""A YOLO anchor can stretch or shrink by this factor."""
BOXES_PER_CLUSTER = 5
"""With fewer boxes than this for each anchor, k-means would only copy the boxes."""


def published_anchors(blueprint: Blueprint) -> Anchors:
    switches = blueprint.switches
    if isinstance(switches, SiteSwitches):
        return ()
    if isinstance(switches, RcnnSwitches):
        ratios = PAPER_RATIOS if switches.anchor_ratios == "kmeans" else switches.anchor_ratios
        return _rcnn_anchors(switches, 32, ratios)
    # Anchors belong to strides, which stay the same at any input size, so they are never scaled.
    if isinstance(switches, Yolov4Switches):
        return TINY
    return FOUR_LEVELS if isinstance(switches, Yolov3Switches) and switches.p6 else STANDARD


def fit_anchors(blueprint: Blueprint, sizes: np.ndarray) -> Anchors:
    """Anchors for boxes of these (N, 2) widths and heights, in input pixels.

    The published anchors stay unless the paper fits its own, or they cannot reach the boxes.
    """
    sizes = sizes[sizes.min(axis=1) >= 1]
    switches = blueprint.switches
    published = published_anchors(blueprint)
    if isinstance(switches, RcnnSwitches):
        return _fit_rcnn_anchors(switches, sizes) if len(sizes) else published
    shapes = np.array(published).reshape(-1, 2)
    if not published or len(sizes) < BOXES_PER_CLUSTER * len(shapes):
        return published
    stretch = sizes[:, None] / shapes
    reached = (np.maximum(stretch, 1 / stretch).max(axis=2) < REACH).any(axis=1)
    if reached.mean() >= 0.9 and not (isinstance(switches, Yolov3Switches) and switches.p6):
        return published
    return as_anchors(kmeans_shapes(sizes, len(shapes)).reshape(len(published), -1, 2))


def kmeans_shapes(sizes: np.ndarray, count: int) -> np.ndarray:
    """(count, 2) widths and heights that minimise 1 - IoU to `sizes`, from small to large."""

    def distance(boxes: np.ndarray, centres: np.ndarray) -> np.ndarray:
        shared = np.minimum(boxes, centres).prod(axis=2)
        return 1 - shared / (boxes.prod(axis=2) + centres.prod(axis=2) - shared)

    centres = _kmeans(sizes[np.argsort(sizes.prod(axis=1))], count, distance)
    return centres[np.argsort(centres.prod(axis=1))]


def kmeans_ratios(sizes: np.ndarray, count: int = 3) -> tuple[float, ...]:
    """Heights over widths, clustered on their logarithm so that 1:2 and 2:1 are equally far from square."""
    logs = np.sort(np.log(sizes[:, 1] / sizes[:, 0]))[:, None]
    return tuple(np.exp(_kmeans(logs, count, lambda a, b: np.abs(a - b)[..., 0])[:, 0]).tolist())


def _kmeans(
    ordered: np.ndarray, count: int, distance: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> np.ndarray:
    """Lloyd's algorithm, started from the quantiles of sorted points so that it needs no seed."""
    centres = np.stack([part.mean(axis=0) for part in np.array_split(ordered, count)])
    for _ in range(100):
        nearest = distance(ordered[:, None], centres[None]).argmin(axis=1)
        previous = centres.copy()
        for cluster in np.unique(nearest):
            centres[cluster] = ordered[nearest == cluster].mean(axis=0)
        if np.allclose(centres, previous):
            break
    return centres


def _fit_rcnn_anchors(switches: RcnnSwitches, sizes: np.ndarray) -> Anchors:
    ratios = switches.anchor_ratios
    if ratios == "kmeans":
        ratios = kmeans_ratios(sizes) if len(sizes) >= 3 * BOXES_PER_CLUSTER else PAPER_RATIOS
    # A box of under half the smallest anchor's side overlaps many anchors equally badly.
    small_box = np.quantile(np.sqrt(sizes.prod(axis=1)), 0.2)
    smallest = next((side for side in (32, 16) if small_box >= side / 2), 8)
    return _rcnn_anchors(switches, smallest, ratios)


def _rcnn_anchors(switches: RcnnSwitches, smallest: int, ratios: Sequence[float]) -> Anchors:
    roots = np.sqrt(ratios)
    shapes = smallest * 2.0 ** np.arange(5)[:, None, None] * np.stack([1 / roots, roots], axis=1)
    return as_anchors(shapes.reshape(1, -1, 2) if switches.neck == "none" else shapes)
