"""The bottom-up path of PANet (arXiv:1803.01534), which makes AT-FFRCNN's pyramid two-way."""

from __future__ import annotations

from torch import Tensor, nn


class BottomUpPath(nn.Module):
    """Carries the finest level's detail up to the coarser ones. Levels run from fine to coarse."""

    def __init__(self, channels: int, levels: int) -> None:
        super().__init__()
        self.down = nn.ModuleList(nn.Conv2d(channels, channels, 3, 2, 1) for _ in range(levels - 1))
        self.blend = nn.ModuleList(nn.Conv2d(channels, channels, 3, 1, 1) for _ in range(levels - 1))

    def forward(self, pyramid: list[Tensor]) -> list[Tensor]:
        results = pyramid[:1]
        for level, down, blend in zip(pyramid[1:], self.down, self.blend, strict=True):
            results.append(blend(down(results[-1]).relu() + level).relu())
        return results
