"""The attention blocks that an ablation can swap for one another."""

from __future__ import annotations

from torch import nn

from detectors.paper.layers.cbam import Cbam
from detectors.paper.layers.coordinate_attention import CoordinateAttention
from detectors.paper.layers.eca import EfficientChannelAttention
from detectors.paper.layers.se import SqueezeExcitation


def attention(name: str, channels: int) -> nn.Module:
    if name == "none":
        return nn.Identity()
    if name == "eca":
        return EfficientChannelAttention()
    return {"se": SqueezeExcitation, "cbam": Cbam, "ca": CoordinateAttention}[name](channels)
