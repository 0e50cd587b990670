"""Boxes as corrections to reference boxes, and the loss on those corrections."""

from __future__ import annotations

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import smooth_l1_loss
from torchvision.ops import generalized_box_iou_loss

from detectors.paper.geometry import centres, corners, sides

MAX_GROWTH = math.log(1000 / 16)


@dataclass(frozen=True)
class DeltaCoder:
    """torchvision's coding, for tensors of any leading shape and always in float32."""

    loss_name: str
    shift_weight: float = 1.0
    growth_weight: float = 1.0

    def decode(self, deltas: Tensor, references: Tensor) -> Tensor:
        shift, growth = (
            deltas[..., :2].float() / self.shift_weight,
            deltas[..., 2:].float() / self.growth_weight,
        )
        size = sides(references)
        return corners(centres(references) + shift * size, growth.clamp(max=MAX_GROWTH).exp() * size)

    def encode(self, boxes: Tensor, references: Tensor) -> Tensor:
        size = sides(references)
        shift, growth = (centres(boxes) - centres(references)) / size, (sides(boxes) / size).log()
        return torch.cat([shift * self.shift_weight, growth * self.growth_weight], dim=-1)

    def loss(self, deltas: Tensor, references: Tensor, true: Tensor) -> Tensor:
        """Summed over the boxes."""
        if self.loss_name == "giou":
            return generalized_box_iou_loss(self.decode(deltas, references), true, "sum")
        return smooth_l1_loss(deltas.float(), self.encode(true, references), beta=1 / 9, reduction="sum")


def clip(boxes: Tensor, height: int, width: int) -> Tensor:
    return torch.minimum(boxes.clamp(min=0), boxes.new_tensor([width, height, width, height]))
