"""SimAM (Yang et al., ICML 2021): attention without parameters."""

from __future__ import annotations

import torch
from torch import Tensor, nn


class SimAM(nn.Module):
    """Favours the values that stand out from the rest of their channel."""

    def __init__(self, regulariser: float = 1e-4) -> None:
        super().__init__()
        self.regulariser = regulariser

    def forward(self, x: Tensor) -> Tensor:
        precise = x.float()  # the squares overflow float16
        deviation = (precise - precise.mean(dim=(2, 3), keepdim=True)).square()
        others = torch.ones_like(precise[:1, :1]).sum() - 1  # counted so that a trace holds for any size
        variance = deviation.sum(dim=(2, 3), keepdim=True) / others.clamp(min=1)
        return x * (deviation * (0.25 / (variance + self.regulariser)) + 0.5).sigmoid().to(x.dtype)
