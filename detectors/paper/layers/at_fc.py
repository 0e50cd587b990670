"""AT-FC, the attention between overlapping proposals of AT-FFRCNN."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from detectors.paper.geometry import centres, iou, sides


class ProposalAttention(nn.Module):
    """Replaces each proposal's features by a weighted mean over itself and those that overlap it."""

    def __init__(self, channels: int, min_iou: float = 0.7, hidden: int = 256) -> None:
        super().__init__()
        self.min_iou = min_iou
        self.query = nn.Linear(channels, hidden)
        self.key = nn.Linear(channels, hidden, bias=False)
        self.offset = nn.Linear(4, hidden, bias=False)
        self.score = nn.Linear(hidden, 1, bias=False)
        self.position = nn.Linear(4, channels, bias=False)
        nn.init.zeros_(self.position.weight)

    def forward(self, features: Tensor, boxes: Tensor, shareable: Tensor) -> Tensor:
        """(R, C) features and (R, 4) boxes of one image. Only `shareable` rows can be neighbours."""
        count = int(boxes.shape[0])
        rows = torch.arange(count, device=boxes.device)
        linked = ((iou(boxes[:, None], boxes[None]) > self.min_iou) & shareable) | (rows[:, None] == rows)
        pairs = linked.flatten().nonzero()[:, 0]  # (P,), far fewer than R * R
        own, other = pairs // count, pairs % count

        centre, size = centres(boxes), sides(boxes).clamp(min=1e-3)
        shift = (centre[other] - centre[own]) / size[own]
        offsets = torch.cat([shift, (size[other] / size[own]).log()], dim=1)  # (P, 4)
        hidden = self.query(features).index_select(0, own) + self.key(features).index_select(0, other)
        logits = self.score((hidden + self.offset(offsets)).relu())[:, 0].float()

        # One number a pair is cheap to hold densely, and turns the weighted sum into a matrix product.
        weights = logits.new_full((count * count,), -1e4).scatter(0, pairs, logits)
        weights = weights.view(count, count).softmax(dim=1)
        weighted_offsets = weights.flatten()[pairs, None] * offsets
        mean_offset = boxes.new_zeros(count, 4).scatter_add(0, own[:, None].expand(-1, 4), weighted_offsets)
        return weights @ features + self.position(mean_offset)
