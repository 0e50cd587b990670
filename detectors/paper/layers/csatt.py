"""CSATT, the channel and spatial attention of YOLOv4-CSATT."""

from __future__ import annotations

from torch import Tensor, nn

from detectors.paper.layers.eca import EfficientChannelAttention


class ChannelSpatialAttention(nn.Module):
    """The spatial gate multiplies the reweighted features: gating the input would discard the first step."""

    def __init__(self) -> None:
        super().__init__()
        self.channel = EfficientChannelAttention()

    def forward(self, x: Tensor) -> Tensor:
        y = self.channel(x)
        return y * y.mean(dim=1, keepdim=True).sigmoid()
