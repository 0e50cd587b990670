"""A shortcut around a stack of layers."""

from __future__ import annotations

from torch import Tensor, nn


class Residual(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)
