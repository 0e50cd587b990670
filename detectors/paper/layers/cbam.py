"""The convolutional block attention module (arXiv:1807.06521).

The spatial convolution has a bias in place of the original's BatchNorm, because the region proposal
network shares it between levels and trains on small batches.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn

from detectors.paper.layers.se import channel_mlp


class Cbam(nn.Module):
    """Reweights channels, then positions."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.mlp = channel_mlp(channels)
        self.spatial = nn.Conv2d(2, 1, kernel_size=7, padding=3)

    def forward(self, x: Tensor) -> Tensor:
        channel_logits = self.mlp(x.mean(dim=(2, 3))) + self.mlp(x.amax(dim=(2, 3)))
        y = x * channel_logits.sigmoid()[..., None, None]
        summary = torch.cat([y.mean(dim=1, keepdim=True), y.amax(dim=1, keepdim=True)], dim=1)  # (B, 2, H, W)
        return y * self.spatial(summary).sigmoid()
