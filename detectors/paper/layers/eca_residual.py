"""ECARes, the backbone block of YOLOv4-CSATT."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from detectors.paper.layers.attention import attention
from detectors.paper.layers.conv import Conv


class EcaResidual(nn.Module):
    """(B, C, H, W) -> (B, 2C, H/2, W/2). Half of the output is the input, untouched but for pooling."""

    def __init__(self, channels: int, attention_name: str = "eca") -> None:
        super().__init__()
        half = channels // 2
        self.entry = Conv(channels, channels, 3)
        self.trunk = nn.Sequential(Conv(half, half, 3), Conv(half, half, 3))
        self.branch = nn.Sequential(Conv(half, half, 3), attention(attention_name, half))
        self.merge = Conv(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        trunk = self.trunk(self.entry(x).chunk(2, dim=1)[1])
        merged = self.merge(torch.cat([self.branch(trunk), trunk], dim=1))
        return nn.functional.max_pool2d(torch.cat([x, merged], dim=1), 2)
