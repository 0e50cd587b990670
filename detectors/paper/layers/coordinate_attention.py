"""Coordinate attention (arXiv:2103.02907)."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from detectors.paper.layers.conv import batch_norm


class CoordinateAttention(nn.Module):
    """Reweights each channel by row and by column, which keeps the position that global pooling loses."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = max(8, channels // 32)
        self.squeeze = nn.Sequential(nn.Conv2d(channels, hidden, 1), batch_norm(hidden), nn.Hardswish())
        self.row_gate = nn.Conv2d(hidden, channels, 1)
        self.column_gate = nn.Conv2d(hidden, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        profiles = torch.cat([x.mean(dim=3), x.mean(dim=2)], dim=2).unsqueeze(3)  # (B, C, H + W, 1)
        rows, columns = self.squeeze(profiles).split([x.shape[2], x.shape[3]], dim=2)
        return x * self.row_gate(rows).sigmoid() * self.column_gate(columns).sigmoid().transpose(2, 3)
