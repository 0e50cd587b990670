"""YOLOv3 (arXiv:1804.02767), and PAM-YOLO: cheaper downsampling, one more of it, and a fourth level."""

from __future__ import annotations

from itertools import pairwise

import torch
from torch import Tensor, nn

from detectors.paper.layers.conv import Conv, upsample
from detectors.paper.layers.paconv import ParallelAttentionConv
from detectors.paper.layers.residual import Residual
from detectors.paper.layers.se import SqueezeExcitation
from detectors.paper.switches import Yolov3Switches
from detectors.paper.yolo.body import Body


class Yolov3Body(Body):
    def __init__(self, switches: Yolov3Switches) -> None:
        super().__init__()
        self.stem = Conv(3, 32, 3, stride=2 if switches.p6 else 1)
        self.stages = nn.ModuleList(
            [
                _stage(64, 1, "conv"),
                _stage(128, 2, "conv"),
                _stage(256, 8, "conv"),
                _stage(512, 8, switches.down),
                _stage(1024, 4, switches.down),
            ]
        )
        # The neck runs from coarse to fine. Each pair is (channels of the backbone stage, neck width).
        levels = [(1024, 512), (512, 256), (256, 128), (128, 128)][: 4 if switches.p6 else 3]
        widths = [width for _, width in levels]
        self.lifts = nn.ModuleList(
            nn.Sequential(Conv(above, width), upsample()) for above, width in pairwise(widths)
        )
        self.merges = nn.ModuleList(
            _five(stage + (width if index else 0), width) for index, (stage, width) in enumerate(levels)
        )
        self.outputs = nn.ModuleList(Conv(width, 2 * width, 3) for width in widths)
        self.channels = tuple(2 * width for width in reversed(widths))
        self.strides = (8, 16, 32, 64)[: len(levels)]

    def forward(self, images: Tensor) -> list[Tensor]:
        stages = [self.stem(images)]
        for stage in self.stages:
            stages.append(stage(stages[-1]))
        merged = [self.merges[0](stages.pop())]
        for index, lift in enumerate(self.lifts, start=1):
            merged.append(self.merges[index](torch.cat([lift(merged[-1]), stages.pop()], dim=1)))
        return [output(x) for output, x in zip(self.outputs, merged, strict=True)][::-1]


def _stage(channels: int, depth: int, down: str) -> nn.Module:
    half = channels // 2
    return nn.Sequential(
        ParallelAttentionConv(half, channels) if down == "paconv" else Conv(half, channels, 3, 2),
        SqueezeExcitation(channels) if down == "se" else nn.Identity(),
        *(Residual(Conv(channels, half), Conv(half, channels, 3)) for _ in range(depth)),
    )


def _five(inputs: int, width: int) -> nn.Module:
    return nn.Sequential(
        Conv(inputs, width),
        Conv(width, 2 * width, 3),
        Conv(2 * width, width),
        Conv(width, 2 * width, 3),
        Conv(2 * width, width),
    )
