"""Which cells answer for which object, and the quality focal (arXiv:2006.04388) and GIoU losses on them."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torchvision.ops import generalized_box_iou_loss

from detectors.paper.geometry import area, centres, iou, sides
from detectors.paper.targets import Targets
from detectors.site.head import Cells
from detectors.site.vit import PATCH

_CELLS_AN_OBJECT = 12
_FINE_UP_TO, _COARSE_FROM = 64, 36
"""The square root of a box's area, in pixels. Between the two, both maps answer for it."""
_LEGIBLE = 18
_BOX_GAIN = 2.0


def dense_losses(cells: Cells, targets: Targets) -> dict[str, Tensor]:
    wanted = torch.zeros_like(cells.logits)
    counted = torch.ones_like(wanted[..., 0])
    box_loss, objects_seen = cells.boxes.sum() * 0, 0.0
    for image, (logits, boxes) in enumerate(zip(cells.logits.detach(), cells.boxes, strict=True)):
        counted[image, targets.in_ignored_region(image, cells.places[:, :2])] = 0
        objects = targets.objects(image)
        if not len(objects.boxes):
            continue
        overlap = iou(objects.boxes[:, None], boxes.detach()).clamp(0, 1)  # (objects, cells)
        nearness = _nearness(objects.boxes, cells.places)
        fitness = nearness * (overlap + 0.05) ** 3 * logits.sigmoid().T[objects.class_ids] ** 0.5
        owned = fitness >= fitness.amax(dim=0)
        fitness, nearness = fitness * owned, nearness * owned

        least = fitness.topk(min(_CELLS_AN_OBJECT, fitness.shape[1])).values[:, -1:]
        chosen = (fitness >= least) & (fitness > 0)
        owner, cell = chosen.nonzero(as_tuple=True)
        wanted[image, cell, objects.class_ids[owner]] = overlap[owner, cell]
        worth = _worth(objects)
        counted[image, cell] = worth[owner].sqrt()

        # Every cell on an object learns its box, which teaches far more from one picture than a dozen do.
        weight = (_shares(nearness) + _shares(chosen.float())) * worth[:, None]
        owner, cell = weight.nonzero(as_tuple=True)
        misfit = generalized_box_iou_loss(_valid(boxes[cell]), objects.boxes[owner])
        box_loss = box_loss + (weight[owner, cell] / 2 * misfit).sum()
        objects_seen += float(worth.sum())

    focus = (cells.logits.sigmoid() - wanted).square() * counted[..., None]
    class_loss = (focus * binary_cross_entropy_with_logits(cells.logits, wanted, reduction="none")).sum()
    total = max(objects_seen, len(wanted))
    return {"class": class_loss / (total * _CELLS_AN_OBJECT / 2), "box": _BOX_GAIN * box_loss / total}


def _worth(objects: Targets) -> Tensor:
    """Specks and crowds are most of the boxes, and would otherwise drown out the one machine in a picture."""
    crowd = (objects.class_ids[:, None] == objects.class_ids).sum(dim=1)
    return (area(sides(objects.boxes)).sqrt() / _LEGIBLE).clamp(0.1, 1).square() / crowd.sqrt()


def _nearness(boxes: Tensor, places: Tensor) -> Tensor:
    """(objects, cells): 1 at a box's centre, falling towards its edge, and 0 outside or on the wrong map."""
    stride, size = places[:, 2], area(sides(boxes)).sqrt()[:, None]
    half = torch.maximum(sides(boxes)[:, None] / 2, 0.75 * stride[:, None])
    offset = (places[:, :2] - centres(boxes)[:, None]).abs() / half
    suits = torch.where(stride < PATCH, size <= _FINE_UP_TO, size >= _COARSE_FROM)
    return (-1.5 * offset.square().sum(dim=2)).exp() * (suits & (offset.amax(dim=2) < 1))


def _shares(weights: Tensor) -> Tensor:
    return weights / weights.sum(dim=1, keepdim=True).clamp(min=1e-6)


def _valid(boxes: Tensor) -> Tensor:
    """GIoU is not defined for a box that is inside out."""
    return torch.cat([boxes[:, :2], torch.maximum(boxes[:, 2:], boxes[:, :2] + 0.5)], dim=1)
