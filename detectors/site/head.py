"""Turns the backbone's map into a box and class scores for every cell, at strides 14 and 7."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pixel_shuffle

from detectors.site.vit import PATCH, TAPS, WIDTH

_COARSE, _FINE = 128, 48
_DILATIONS = (1, 2, 4, 2)
_RARE = -4.6
"""The logit of 1%: at first, every cell is taken for background."""


class Cells(NamedTuple):
    logits: Tensor
    """(B, N, K)"""
    boxes: Tensor
    """(B, N, 4)"""
    places: Tensor
    """(N, 3): the centre's x and y, and the stride."""


class Head(nn.Module):
    def __init__(self, class_count: int) -> None:
        super().__init__()
        self.drop = nn.Dropout2d(0.1)
        self.reduce = _unit(len(TAPS) * WIDTH, _COARSE, 1)
        self.context = nn.ModuleList(_unit(_COARSE, _COARSE, 3, dilation=step) for step in _DILATIONS)
        self.split = nn.Conv2d(_COARSE, 4 * _FINE, 1)
        # A distant person is smaller than a patch, so the fine map also reads the pixels themselves.
        self.pixels = nn.Sequential(_unit(3, 32, PATCH // 2, stride=PATCH // 2), _unit(32, _FINE, 3))
        self.fine = nn.Sequential(_unit(_FINE, _FINE, 3), _unit(_FINE, _FINE, 3))
        self.classes = nn.ModuleList(nn.Conv2d(width, class_count, 1) for width in (_COARSE, _FINE))
        self.sides = nn.ModuleList(nn.Conv2d(width, 4, 3, padding=1) for width in (_COARSE, _FINE))
        for layers, bias in ((self.classes, _RARE), (self.sides, 1.2)):
            for name, weight in layers.named_parameters():
                if name.endswith("bias"):
                    nn.init.constant_(weight, bias)
                else:
                    nn.init.normal_(weight, std=0.003)

    def forward(self, features: Tensor, images: Tensor) -> Cells:
        coarse = self.reduce(self.drop(features))
        for unit in self.context:
            coarse = coarse + unit(coarse)
        fine = self.fine(pixel_shuffle(self.split(coarse), 2) + self.pixels(images - 0.45))
        levels = [
            _cells(classes(x), sides(x), stride)
            for x, classes, sides, stride in zip(
                (coarse, fine), self.classes, self.sides, (PATCH, PATCH // 2), strict=True
            )
        ]
        logits, boxes, places = zip(*levels, strict=True)
        return Cells(torch.cat(logits, dim=1), torch.cat(boxes, dim=1), torch.cat(places))


def _cells(logits: Tensor, sides: Tensor, stride: int) -> Cells:
    rows, columns = logits.shape[2:]
    ys, xs = torch.meshgrid(
        torch.arange(rows, device=logits.device), torch.arange(columns, device=logits.device), indexing="ij"
    )
    centres = (torch.stack([xs, ys], dim=2).reshape(-1, 2).float() + 0.5) * stride
    # A distance can be down to one cell negative, since a thin object may hold no cell's centre.
    reach = ((sides.float().flatten(2).transpose(1, 2) * 0.5 + 0.6).clamp(max=6).exp() - 1) * stride
    boxes = torch.cat([centres - reach[..., :2], centres + reach[..., 2:]], dim=2)
    places = torch.cat([centres, torch.full_like(centres[:, :1], stride)], dim=1)
    return Cells(logits.float().flatten(2).transpose(1, 2), boxes, places)


def _unit(inputs: int, outputs: int, kernel: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    padding = dilation * (kernel // 2) if stride == 1 else 0
    conv = nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.SiLU())
