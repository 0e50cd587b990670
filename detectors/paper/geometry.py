"""Measurements of (..., 4) boxes given as x1, y1, x2, y2. Pairs of boxes broadcast."""

from __future__ import annotations

import torch
from torch import Tensor

EPSILON = 1e-7


def centres(boxes: Tensor) -> Tensor:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def sides(boxes: Tensor) -> Tensor:
    return boxes[..., 2:] - boxes[..., :2]


def corners(centre: Tensor, size: Tensor) -> Tensor:
    return torch.cat([centre - size / 2, centre + size / 2], dim=-1)


def area(size: Tensor) -> Tensor:
    return size[..., 0] * size[..., 1]


def iou(a: Tensor, b: Tensor) -> Tensor:
    width = torch.minimum(a[..., 2], b[..., 2]) - torch.maximum(a[..., 0], b[..., 0])
    height = torch.minimum(a[..., 3], b[..., 3]) - torch.maximum(a[..., 1], b[..., 1])
    shared = width.clamp(min=0) * height.clamp(min=0)
    return shared / (area(sides(a)) + area(sides(b)) - shared + EPSILON)


def enclosing_sides(a: Tensor, b: Tensor) -> Tensor:
    """The width and height of the smallest box around both."""
    return torch.maximum(a[..., 2:], b[..., 2:]) - torch.minimum(a[..., :2], b[..., :2])


def anchor_grid(grid: tuple[int, int], stride: int, shapes: Tensor) -> Tensor:
    """Column, row, stride, width and height for each of the (A, 2) shapes in each cell: (H * W * A, 5)."""
    rows, columns = grid
    count = int(shapes.shape[0])
    index = torch.arange(rows * columns * count, device=shapes.device)
    cell = index // count
    place = torch.stack([cell % columns, cell // columns, torch.full_like(cell, stride)], dim=1)
    return torch.cat([place.float(), shapes.repeat(rows * columns, 1)], dim=1)
