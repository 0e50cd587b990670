"""The cross-stage partial block of YOLOv4-tiny (arXiv:2011.08036)."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from detectors.paper.layers.conv import Conv


class TinyCsp(nn.Module):
    """(B, C, H, W) -> (B, 2C, H/2, W/2), and the (B, C, H, W) inner feature that the neck reads."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        half = channels // 2
        self.entry = Conv(channels, channels, 3)
        self.first = Conv(half, half, 3)
        self.second = Conv(half, half, 3)
        self.merge = Conv(channels, channels)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        entered = self.entry(x)
        first = self.first(entered.chunk(2, dim=1)[1])
        merged = self.merge(torch.cat([self.second(first), first], dim=1))
        return nn.functional.max_pool2d(torch.cat([entered, merged], dim=1), 2), merged
