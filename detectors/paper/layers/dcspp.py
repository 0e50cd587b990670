"""DCSPP, the dilated context block of YOLOv4-CSATT."""

from __future__ import annotations

from collections.abc import Sequence

from torch import Tensor, nn

from detectors.paper.layers.conv import Conv
from detectors.paper.layers.residual import Residual


class DilatedContext(nn.Module):
    """Adds wider views of each position to it, then refines the sum through a bottleneck."""

    def __init__(self, channels: int, dilations: Sequence[int] = (2, 3, 4)) -> None:
        super().__init__()
        narrow = channels // 4
        self.views = nn.ModuleList(Conv(channels, channels, 3, dilation=step) for step in dilations)
        self.refine = Residual(Conv(channels, narrow), Conv(narrow, narrow, 3), Conv(narrow, channels))

    def forward(self, x: Tensor) -> Tensor:
        return self.refine(sum((view(x) for view in self.views), start=x))
