"""The output convolution of YOLOv7, with the implicit knowledge of YOLOR (arXiv:2105.04206)."""

from __future__ import annotations

import torch
from torch import Tensor, nn


class ImplicitConv(nn.Conv2d):
    """`scale * conv(x + shift)`, with a learned shift for each input and scale for each output."""

    bias: Tensor

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, kernel_size=1)
        self.shift = nn.Parameter(torch.empty(inputs).normal_(0, 0.02))
        self.scale = nn.Parameter(torch.empty(outputs).normal_(1, 0.02))

    def forward(self, x: Tensor) -> Tensor:
        # Folded into the weights, the two cost nothing per pixel, and bfloat16 cannot round the shift away.
        bias = self.scale * ((self.weight.flatten(1) * self.shift).sum(dim=1) + self.bias)
        return nn.functional.conv2d(x, self.weight * self.scale[:, None, None, None], bias)
