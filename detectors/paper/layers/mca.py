"""MCA, the multi-branch attention block of YOLO-MCA."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from detectors.paper.layers.attention import attention
from detectors.paper.layers.conv import SiluConv


class MultiBranchAttention(nn.Module):
    """Each branch reads the input and the branch before it, so the three span 3, 5 and 7 cells."""

    def __init__(self, inputs: int, outputs: int, attention_name: str = "ca") -> None:
        super().__init__()
        self.branches = nn.ModuleList(
            nn.Sequential(SiluConv(width, outputs, 3), attention(attention_name, outputs))
            for width in (inputs, inputs + outputs, inputs + outputs)
        )
        self.merge = SiluConv(3 * outputs, outputs)

    def forward(self, x: Tensor) -> Tensor:
        results: list[Tensor] = []
        for branch in self.branches:
            results.append(branch(torch.cat([x, results[-1]], dim=1) if results else x))
        return self.merge(torch.cat(results, dim=1))
