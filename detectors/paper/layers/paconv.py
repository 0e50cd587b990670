"""PAConv, the downsampling block of PAM-YOLO."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from detectors.paper.layers.conv import Conv, leaky_relu


class ParallelAttentionConv(nn.Module):
    """Computes half of the channels in full, and derives the other half from them one by one."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        half = outputs // 2
        self.reduce = Conv(inputs, half, 3, 2)
        self.derive = nn.Sequential(
            nn.Conv2d(half, half, 1, groups=half, bias=False), leaky_relu(), Conv(half, half, 3, groups=half)
        )

    def forward(self, x: Tensor) -> Tensor:
        y = self.reduce(x)
        return torch.cat([y, self.derive(y)], dim=1)
