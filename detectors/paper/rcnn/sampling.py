"""Picks the reference boxes that an R-CNN stage learns from in one image."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor
from torchvision.models.detection._utils import BalancedPositiveNegativeSampler, Matcher

from detectors.paper.geometry import centres, iou
from detectors.paper.targets import Targets


class Sampled(NamedTuple):
    rows: Tensor
    """Of the references, positives first."""
    true_boxes: Tensor
    """One for each positive."""
    labels: Tensor
    """One for each sample: 0 for background, or the class id plus 1."""


def sample_references(
    references: Tensor, targets: Targets, image: int, matcher: Matcher, count: int, positive_share: float
) -> Sampled:
    objects = targets.objects(image)
    matched = torch.full_like(references[:, 0], Matcher.BELOW_LOW_THRESHOLD, dtype=torch.long)
    if len(objects.boxes):
        matched = matcher(iou(objects.boxes[:, None], references))
    background = matched == Matcher.BELOW_LOW_THRESHOLD
    background &= ~targets.in_ignored_region(image, centres(references))
    roles = torch.where(matched >= 0, 1, torch.where(background, 0, -1))
    chosen = BalancedPositiveNegativeSampler(count, positive_share)([roles])
    positives, negatives = (masks[0].nonzero()[:, 0] for masks in chosen)
    owners = matched[positives]
    labels = torch.cat([objects.class_ids[owners] + 1, torch.zeros_like(negatives)])
    return Sampled(torch.cat([positives, negatives]), objects.boxes[owners], labels)
