"""Squeeze-and-excitation (arXiv:1709.01507)."""

from __future__ import annotations

from torch import Tensor, nn


def channel_mlp(channels: int) -> nn.Module:
    return nn.Sequential(nn.Linear(channels, channels // 16), nn.ReLU(), nn.Linear(channels // 16, channels))


class SqueezeExcitation(nn.Module):
    """Reweights channels from the averages of all channels."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.mlp = channel_mlp(channels)

    def forward(self, x: Tensor) -> Tensor:
        return x * self.mlp(x.mean(dim=(2, 3))).sigmoid()[..., None, None]
