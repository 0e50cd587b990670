"""Merges what the model saw of one picture at two scales."""

from __future__ import annotations

import torch
from torch import Tensor

from detectors.paper.geometry import area, iou, sides

CANDIDATES = 200
"""From each view."""
_SAME_OBJECT = 0.55
_CROP_SIZED = 240.0
_SMALL, _LARGE = 32.0, 160.0
"""Square roots of a box's area. The half view has no say up to the first, and most from the second."""
_HALF_VIEW_SAY = 0.6


def best_rows(scores: Tensor, boxes: Tensor) -> Tensor:
    """(B, CANDIDATES, 6) from (B, N, K) scores and (B, N, 4) boxes."""
    count = int(scores.shape[2])
    padded = torch.nn.functional.pad(scores.flatten(1), (0, CANDIDATES))  # A tiny picture has too few cells.
    best, index = padded.topk(CANDIDATES)
    cell = torch.div(index, count, rounding_mode="floor")
    chosen = torch.nn.functional.pad(boxes, (0, 0, 0, CANDIDATES)).gather(
        1, cell[..., None].expand(-1, -1, 4)
    )
    return torch.cat([chosen, best[..., None], (index - cell * count)[..., None].float()], dim=2)


def vote(full: Tensor, half: Tensor) -> Tensor:
    """Each box becomes the mean of those that agree with it, and its score the mean of both views' best."""
    rows = torch.cat([full, half], dim=1)
    boxes, scores, classes = rows[..., :4], rows[..., 4], rows[..., 5]
    overlap = iou(boxes[:, :, None], boxes[:, None])
    support = scores[:, None] * ((overlap > _SAME_OBJECT) & (classes[:, :, None] == classes[:, None])).float()

    size = area(sides(boxes)).clamp(min=1).sqrt()
    say = _HALF_VIEW_SAY * ((size - _SMALL) / (_LARGE - _SMALL)).clamp(0, 1).sqrt()
    agreed = (1 - say) * support[..., :CANDIDATES].amax(dim=2) + say * support[..., CANDIDATES:].amax(dim=2)
    # Of boxes with the same support, the one that was surest by itself must survive NMS.
    agreed = agreed * (0.9 + 0.1 * scores / support.amax(dim=2).clamp(min=1e-6))

    # The full view shows a large object larger than any crop did, and tends to cut its box short.
    half_trust = (size / _CROP_SIZED).clamp(0.1, 0.95) * (say > 0).float()
    trust = torch.cat([1 - half_trust[:, :CANDIDATES], half_trust[:, CANDIDATES:]], dim=1)
    weights = support.square() * trust[:, None] * overlap
    # Not a matrix product, which a runtime would round to 16 bits.
    moved = (weights[:, :, None] * boxes.transpose(1, 2)[:, None]).sum(dim=3) + 1e-12 * boxes
    voted = moved / (weights.sum(dim=2, keepdim=True) + 1e-12)
    return torch.cat([voted, agreed[..., None], classes[..., None]], dim=2)
