"""The cross-stage pyramid pooling of YOLOv7-tiny (arXiv:2207.02696)."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from detectors.paper.layers.conv import Conv
from detectors.paper.layers.spp import PyramidPooling


class SppCsp(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.bypass = Conv(inputs, outputs)
        self.pooled = nn.Sequential(
            Conv(inputs, outputs), PyramidPooling(widest_first=True), Conv(4 * outputs, outputs)
        )
        self.merge = Conv(2 * outputs, outputs)

    def forward(self, x: Tensor) -> Tensor:
        return self.merge(torch.cat([self.pooled(x), self.bypass(x)], dim=1))
