"""Which predictions answer for which true box."""

from __future__ import annotations

from collections.abc import Callable
from itertools import accumulate
from typing import NamedTuple

import torch
from torch import Tensor

from detectors.paper.anchors import REACH
from detectors.paper.geometry import EPSILON, area, centres, iou, sides
from detectors.paper.targets import Targets
from detectors.paper.yolo.head import Predictions


class Matches(NamedTuple):
    """Parallel indices of the positives."""

    target: Tensor
    prediction: Tensor
    """Counted within the target's image."""


def assign_by_ratio(predictions: Predictions, targets: Targets) -> Matches:
    """YOLOv5: every anchor of about the right shape, in the centre's cell and its two nearest neighbours."""
    stretch = sides(targets.boxes)[:, None, None] / predictions.anchors  # (N, levels, A, 2)
    fits = torch.maximum(stretch, 1 / stretch).amax(dim=3) < REACH
    target, level, anchor = fits.nonzero(as_tuple=True)

    position, cell, limits = _locate(predictions, targets.boxes[target], level)
    towards = torch.where(position - cell < 0.5, -1, 1)
    steps = cell.new_tensor([[0, 0], [1, 0], [0, 1]])
    cells = cell + steps[:, None] * towards  # (3, M, 2)
    inside = ((cells >= 0) & (cells < limits)).all(dim=2)
    return Matches(target.expand(3, -1)[inside], _index(predictions, level, cells, limits, anchor)[inside])


def assign_best_anchor(predictions: Predictions, targets: Targets) -> Matches:
    """YOLOv4: the one anchor of the most similar shape, in the centre's cell.

    A box whose place is taken moves to its next best anchor, since one prediction cannot learn two boxes.
    """
    size, anchors = sides(targets.boxes)[:, None], predictions.anchors.flatten(0, 1)
    shared = area(torch.minimum(size, anchors))
    preferences = (shared / (area(size) + area(anchors) - shared)).argsort(
        dim=1, descending=True, stable=True
    )
    target = torch.arange(len(size), device=size.device)
    refusals, per_level = torch.zeros_like(target), predictions.anchors.shape[1]
    for _ in range(per_level):
        choice = preferences[target, refusals]
        _, cell, limits = _locate(predictions, targets.boxes, choice // per_level)
        index = _index(predictions, choice // per_level, cell, limits, choice % per_level)
        places = (targets.image_ids * len(predictions.priors) + index).unique(return_inverse=True)[1]
        claim = refusals * len(target) + target  # the lowest wins: first choices, then earlier boxes
        refused = claim != claim.scatter_reduce(0, places, claim, "amin", include_self=False)[places]
        refusals = refusals + refused
    return Matches(target, index)


def assign_by_simota(predictions: Predictions, targets: Targets) -> Matches:
    """YOLOX (arXiv:2107.08430): of the ratio matches, those that already predict each box best."""
    pooled = assign_by_ratio(predictions, targets)
    pooled_images = targets.image_ids[pooled.target]
    found = [Matches(pooled.target[:0], pooled.prediction[:0])]
    for image in pooled_images.unique().tolist():
        own = (targets.image_ids == image).nonzero()[:, 0]
        candidates = pooled.prediction[pooled_images == image].unique()
        logits = predictions.logits[image, candidates].float()
        boxes = predictions.decode(logits, predictions.priors[candidates])
        overlaps = iou(targets.boxes[own, None], boxes)  # (boxes, candidates)
        cost = _class_cost(logits, targets.class_ids[own]) - 3 * (overlaps + EPSILON).log()

        most = min(10, len(candidates))
        quota = overlaps.topk(most, dim=1).values.sum(dim=1, keepdim=True).floor().clamp(min=1)
        cheapest = cost.topk(most, dim=1, largest=False).indices
        within_quota = torch.arange(most, device=cost.device) < quota
        wanted = torch.zeros_like(cost, dtype=torch.bool).scatter(1, cheapest, within_quota)
        taken = wanted.any(dim=0)
        winner = cost.masked_fill(~wanted, torch.inf).argmin(dim=0)
        found.append(Matches(own[winner[taken]], candidates[taken]))
    return Matches(*map(torch.cat, zip(*found, strict=True)))


ASSIGNERS: dict[str, Callable[[Predictions, Targets], Matches]] = {
    "ratio": assign_by_ratio,
    "best": assign_best_anchor,
    "simota": assign_by_simota,
}


def _class_cost(logits: Tensor, class_ids: Tensor) -> Tensor:
    """The cross-entropy of each candidate's root score against each box's class: (boxes, candidates)."""
    score = (logits[:, 4:5].sigmoid() * logits[:, 5:].sigmoid()).sqrt().clamp(EPSILON, 1 - EPSILON)
    if_absent, if_present = -(1 - score).log(), -score.log()
    return if_absent.sum(dim=1) + (if_present - if_absent)[:, class_ids].T


def _locate(predictions: Predictions, boxes: Tensor, level: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each box's centre in cells of its level, the cell that holds it, and that level's columns and rows."""
    limits = level.new_tensor(predictions.grids).flip(1)[level]
    position = centres(boxes) / level.new_tensor(predictions.strides)[level, None]
    return position, torch.minimum(position.long().clamp(min=0), limits - 1), limits


def _index(predictions: Predictions, level: Tensor, cell: Tensor, limits: Tensor, anchor: Tensor) -> Tensor:
    starts = level.new_tensor([0, *accumulate(predictions.level_sizes)])
    return (
        starts[level] + (cell[..., 1] * limits[:, 0] + cell[..., 0]) * predictions.anchors.shape[1] + anchor
    )
