"""RoIAlign (arXiv:1703.06870) over a feature pyramid, with shapes that do not depend on the boxes."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import pad
from torchvision.ops import roi_align

from detectors.paper.geometry import area, sides

POOLED_SIDE = 7


def pool_regions(features: Sequence[Tensor], strides: Sequence[int], boxes: Sequence[Tensor]) -> Tensor:
    """(R, C, 7, 7) for the boxes of each image in turn, each from the level that suits its size.

    Splitting the boxes by level cannot be traced, so the levels are stacked on one sheet, one below the
    other, and each box is moved to its level's place.
    """
    width = int(features[0].shape[3])
    strips, tops = [], [0]
    for x in features:
        x = torch.cat([x, x[:, :, -1:]], dim=2)  # a sample past the last row or column must repeat it
        x = torch.cat([x, x[:, :, :, -1:]], dim=3)
        strips.append(pad(x, (0, width + 1 - int(x.shape[3]))))
        tops.append(tops[-1] + int(x.shape[2]))

    regions = torch.cat(list(boxes))
    level = torch.zeros_like(regions[:, 0], dtype=torch.long)
    for stride in strides[1:]:  # floor(4 + log2(side / 224)), which puts a side of 224 at stride 16
        level = level + (area(sides(regions)) >= (14 * stride) ** 2).long()
    shifts = regions.new_tensor([[0, top, 0, top] for top in tops])
    placed = regions / regions.new_tensor(strides)[level, None] + shifts[level]
    images = torch.cat([torch.full_like(own[:, :1], image) for image, own in enumerate(boxes)])
    sheet = torch.cat(strips, dim=2).float()
    return roi_align(sheet, torch.cat([images, placed], dim=1), POOLED_SIDE, sampling_ratio=2)
