"""The labels of one batch."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor


class Targets(NamedTuple):
    """Parallel rows for all the boxes of a batch."""

    boxes: Tensor
    """(N, 4): x1, y1, x2, y2 in input pixels."""
    class_ids: Tensor
    image_ids: Tensor
    ignored: Tensor
    """True for a crowd or a don't-care region, which is neither object nor background."""

    def where(self, keep: Tensor) -> Targets:
        return Targets(*(column[keep] for column in self))

    def to(self, device: torch.device) -> Targets:
        return Targets(*(column.to(device, non_blocking=True) for column in self))

    def objects(self, image: int) -> Targets:
        return self.where((self.image_ids == image) & ~self.ignored)

    def in_ignored_region(self, image: int, points: Tensor) -> Tensor:
        """Which of the (P, 2) points lie in one of that image's ignored regions."""
        regions = self.boxes[(self.image_ids == image) & self.ignored]
        inside = (points[:, None] >= regions[:, :2]) & (points[:, None] <= regions[:, 2:])  # (P, N, 2)
        return inside.all(dim=2).any(dim=1)
