"""Spatial pyramid pooling (arXiv:1406.4729), as the YOLO families use it."""

from __future__ import annotations

import torch
from torch import Tensor, nn


class PyramidPooling(nn.Module):
    """(B, C, H, W) -> (B, 4C, H, W): the input, and its maxima over 5, 9 and 13 cells."""

    def __init__(self, widest_first: bool = False) -> None:
        super().__init__()
        self.widest_first = widest_first

    def forward(self, x: Tensor) -> Tensor:
        views = [x]
        for _ in range(3):  # pooling by 5 again gives the same as by 9 and by 13, for less work
            views.append(nn.functional.max_pool2d(views[-1], 5, stride=1, padding=2))
        return torch.cat(views[::-1] if self.widest_first else views, dim=1)
