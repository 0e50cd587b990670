"""The layer aggregation block of YOLOv7-tiny (arXiv:2207.02696)."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from detectors.paper.layers.conv import Conv


class Elan(nn.Module):
    """Merges four paths of different depths."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        half = outputs // 2
        self.bypass = Conv(inputs, half)
        self.entry = Conv(inputs, half)
        self.first = Conv(half, half, 3)
        self.second = Conv(half, half, 3)
        self.merge = Conv(4 * half, outputs)

    def forward(self, x: Tensor) -> Tensor:
        entered = self.entry(x)
        first = self.first(entered)
        return self.merge(torch.cat([self.second(first), first, entered, self.bypass(x)], dim=1))
