"""The cross-stage block of YOLOv5."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from detectors.paper.layers.conv import SiluConv
from detectors.paper.layers.residual import Residual


class C3(nn.Module):
    """Half of the channels pass through `depth` bottlenecks, and half go around them."""

    def __init__(self, inputs: int, outputs: int, depth: int = 1, shortcuts: bool = False) -> None:
        super().__init__()
        half = outputs // 2
        unit = Residual if shortcuts else nn.Sequential
        self.entry = SiluConv(inputs, half)
        self.units = nn.Sequential(
            *(unit(SiluConv(half, half), SiluConv(half, half, 3)) for _ in range(depth))
        )
        self.bypass = SiluConv(inputs, half)
        self.merge = SiluConv(outputs, outputs)

    def forward(self, x: Tensor) -> Tensor:
        return self.merge(torch.cat([self.units(self.entry(x)), self.bypass(x)], dim=1))
