"""RoIAlign (arXiv:1703.06870) over a feature pyramid, with shapes that do not depend on the boxes."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, pad
from torchvision.ops import roi_align

from detectors.paper.geometry import area, sides

POOLED_SIDE = 7


def pool_regions(features: Sequence[Tensor], strides: Sequence[int], boxes: Sequence[Tensor]) -> Tensor:
    """(R, C, 7, 7) for the boxes of each image in turn, each from the level that suits its size.

    Splitting the boxes by level cannot be traced, so the levels are stacked on one sheet, one below the
    other, and each box is moved to its level's place.
    """
    if features[0].is_cpu and features[0].requires_grad:
        return _gathered(features, strides, boxes)
    width = int(features[0].shape[3])
    strips, tops = [], [0]
    for x in features:
        x = torch.cat([x, x[:, :, -1:]], dim=2)  # a sample past the last row or column must repeat it
        x = torch.cat([x, x[:, :, :, -1:]], dim=3)
        strips.append(pad(x, (0, width + 1 - int(x.shape[3]))))
        tops.append(tops[-1] + int(x.shape[2]))

    regions = torch.cat(list(boxes))
    level = _levels(regions, strides)
    shifts = regions.new_tensor([[0, top, 0, top] for top in tops])
    placed = regions / regions.new_tensor(strides)[level, None] + shifts[level]
    images = torch.cat([torch.full_like(own[:, :1], image) for image, own in enumerate(boxes)])
    sheet = torch.cat(strips, dim=2).float()
    return roi_align(sheet, torch.cat([images, placed], dim=1), POOLED_SIDE, sampling_ratio=2)


def _levels(regions: Tensor, strides: Sequence[int]) -> Tensor:
    level = torch.zeros_like(regions[:, 0], dtype=torch.long)
    for stride in strides[1:]:  # floor(4 + log2(side / 224)), which puts a side of 224 at stride 16
        level = level + (area(sides(regions)) >= (14 * stride) ** 2).long()
    return level


def _gathered(features: Sequence[Tensor], strides: Sequence[int], boxes: Sequence[Tensor]) -> Tensor:
    """The same as a weighted sum of whole cells, whose gradient is several times cheaper on a CPU."""
    regions = torch.cat(list(boxes))
    level = _levels(regions, strides)
    image = torch.repeat_interleave(torch.tensor([len(own) for own in boxes]))
    grids = torch.tensor([[x.shape[3], x.shape[2]] for x in features])
    cells = grids.prod(dim=1)
    first = (cells.cumsum(0) - cells)[level] * len(boxes) + image * cells[level]

    placed, last = regions / regions.new_tensor(strides)[level, None], grids[level, :, None] - 1
    steps = (torch.arange(2 * POOLED_SIDE) + 0.5) / (2 * POOLED_SIDE)
    points = (placed[:, :2, None] + sides(placed).clamp(min=1)[..., None] * steps).clamp(min=0).minimum(last)
    below = points.long()  # (R, x and y, 14)
    shape = (len(regions), 2, POOLED_SIDE, 4)
    xs, ys = torch.stack([below, (below + 1).minimum(last)], dim=3).view(shape).unbind(1)
    across, down = torch.stack([1 + below - points, points - below], dim=3).view(shape).unbind(1)
    rows = first[:, None, None] + ys * grids[level, 0, None, None]
    index = rows[:, :, None, :, None] + xs[:, None, :, None, :]  # (R, 7, 7, 4, 4)
    weights = down[:, :, None, :, None] * across[:, None, :, None, :] / 4
    table = torch.cat([x.permute(0, 2, 3, 1).flatten(0, 2) for x in features]).float()
    pooled = embedding_bag(index.view(-1, 16), table, mode="sum", per_sample_weights=weights.view(-1, 16))
    return pooled.view(len(regions), POOLED_SIDE, POOLED_SIDE, table.shape[1]).permute(0, 3, 1, 2)
