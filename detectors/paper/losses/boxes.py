"""IoU and CIoU (arXiv:1911.08287) losses for pairs of boxes. torchvision's CIoU is NaN for an empty one."""

from __future__ import annotations

import math

import torch
from torch import Tensor

from detectors.paper.geometry import EPSILON, centres, enclosing_sides, iou, sides


def iou_loss(predicted: Tensor, true: Tensor) -> Tensor:
    return 1 - iou(predicted, true)


def ciou_loss(predicted: Tensor, true: Tensor) -> Tensor:
    loss = iou_loss(predicted, true)
    distance, diagonal = squared_distance_and_diagonal(predicted, true)
    shape = 4 / math.pi**2 * (_aspect_angle(true) - _aspect_angle(predicted)) ** 2
    shape_weight = (shape / (loss + shape + EPSILON)).detach()
    return loss + distance / diagonal + shape_weight * shape


def squared_distance_and_diagonal(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """The squares of the distance between the centres and of the enclosing box's diagonal."""
    distance = (centres(a) - centres(b)).square().sum(dim=-1)
    return distance, enclosing_sides(a, b).square().sum(dim=-1) + EPSILON


def _aspect_angle(boxes: Tensor) -> Tensor:
    width, height = sides(boxes).unbind(dim=-1)
    return torch.atan(width / (height + EPSILON))
