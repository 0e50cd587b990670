"""The multi-scale anchor head that every YOLO here shares."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from detectors.paper.blueprint import Anchors
from detectors.paper.geometry import anchor_grid, corners
from detectors.paper.layers.implicit_conv import ImplicitConv
from detectors.paper.yolo.body import Body


@dataclass(frozen=True)
class Predictions:
    """Raw outputs with all levels in one list, ordered by level, row, column and anchor."""

    logits: Tensor
    """(B, N, 5 + K): x, y, width, height, objectness, classes."""
    priors: Tensor
    """(N, 5): each prediction's column, row, stride, anchor width and anchor height."""
    grids: Sequence[tuple[int, int]]
    """Rows and columns of each level."""
    strides: Sequence[int]
    anchors: Tensor
    """(levels, A, 2)"""
    exponential: bool
    """Whether sizes decode as in YOLOv4, without bound, or as in YOLOv5, within four times the anchor."""

    @property
    def level_sizes(self) -> list[int]:
        return [rows * columns * self.anchors.shape[1] for rows, columns in self.grids]

    def boxes(self) -> Tensor:
        """Every box, (B, N, 4)."""
        return self.decode(self.logits, self.priors)

    def decode(self, logits: Tensor, priors: Tensor) -> Tensor:
        """Matching rows of `logits` and `priors` as x1, y1, x2, y2 in input pixels."""
        shift, growth = logits[..., :2].float(), logits[..., 2:4].float()
        cell, stride, anchor = priors[:, :2], priors[:, 2:3], priors[:, 3:]
        if self.exponential:
            return corners((shift.sigmoid() + cell) * stride, growth.clamp(max=8).exp() * anchor)
        return corners(
            (2 * shift.sigmoid() + (cell - 0.5)) * stride, growth.sigmoid().square() * (4 * anchor)
        )

    def candidates(self) -> Tensor:
        """(B, N, 6): box, score and best class."""
        score = self.logits[..., 4:5].float().sigmoid()
        class_id = torch.zeros_like(score)
        if self.logits.shape[2] > 6:  # a lone class is never trained, so it has no say
            best, index = self.logits[..., 5:].max(dim=2, keepdim=True)
            score, class_id = score * best.float().sigmoid(), index.float()
        return torch.cat([self.boxes(), score, class_id], dim=2)


class AnchorHead(nn.Module):
    def __init__(
        self, body: Body, anchors: Anchors, class_count: int, size: int, *, exponential: bool, implicit: bool
    ) -> None:
        super().__init__()
        self.anchors = anchors
        self.strides = body.strides
        self.exponential = exponential
        self.values = 5 + class_count
        # Coarse first, so that a model with an extra fine level names the others as its baseline does.
        self.outputs = nn.ModuleList()
        for channels, stride in zip(body.channels[::-1], body.strides[::-1], strict=True):
            width = len(anchors[0]) * self.values
            conv = ImplicitConv(channels, width) if implicit else nn.Conv2d(channels, width, 1)
            # Start from the likely answer: about eight objects an image, of any class.
            prior = [0.0] * 4 + [math.log(8 / (size / stride) ** 2)]
            prior += [math.log(0.6 / (class_count - 0.99))] * class_count
            conv.bias = nn.Parameter(torch.tensor(prior * len(anchors[0])))
            self.outputs.append(conv)

    def forward(self, features: list[Tensor]) -> Predictions:
        anchors = torch.tensor(self.anchors, dtype=torch.float32, device=features[0].device)
        grids = [(x.shape[2], x.shape[3]) for x in features]  # int() would fix them in a trace
        logits = [
            conv(x).permute(0, 2, 3, 1).reshape(x.shape[0], -1, self.values)  # (B, H * W * A, 5 + K)
            for conv, x in zip(reversed(self.outputs), features, strict=True)
        ]
        priors = [
            anchor_grid(grid, stride, anchors[level])
            for level, (grid, stride) in enumerate(zip(grids, self.strides, strict=True))
        ]
        return Predictions(
            torch.cat(logits, dim=1), torch.cat(priors), grids, self.strides, anchors, self.exponential
        )
