"""What the head needs to know about a YOLO's backbone and neck."""

from __future__ import annotations

from torch import nn


class Body(nn.Module):
    """Maps images to one feature map for each level, from fine to coarse."""

    channels: tuple[int, ...]
    strides: tuple[int, ...]
