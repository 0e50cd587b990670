"""Efficient channel attention (arXiv:1910.03151), with the kernel fixed at 3."""

from __future__ import annotations

from torch import Tensor, nn


class EfficientChannelAttention(nn.Module):
    """Reweights each channel from its own average and those of its two neighbours."""

    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv1d(1, 1, kernel_size=3, padding=1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        averages = x.mean(dim=(2, 3)).unsqueeze(1)  # (B, 1, C)
        return x * self.conv(averages).sigmoid().squeeze(1)[..., None, None]
