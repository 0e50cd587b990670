"""YOLOv7-tiny (arXiv:2207.02696), and its fog variant with SimAM wherever the neck merges two scales."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from detectors.paper.layers.conv import Conv, upsample
from detectors.paper.layers.elan import Elan
from detectors.paper.layers.simam import SimAM
from detectors.paper.layers.sppcsp import SppCsp
from detectors.paper.switches import Yolov7Switches
from detectors.paper.yolo.body import Body


class Yolov7TinyBody(Body):
    channels = (128, 256, 512)
    strides = (8, 16, 32)

    def __init__(self, switches: Yolov7Switches) -> None:
        super().__init__()

        def merge(width: int) -> nn.Module:
            attend = SimAM(switches.simam_lambda) if switches.simam else nn.Identity()
            return nn.Sequential(attend, Elan(2 * width, width))

        self.to8 = nn.Sequential(Conv(3, 32, 3, 2), Conv(32, 64, 3, 2), Elan(64, 64), _stage(128))
        self.to16 = _stage(256)
        self.to32 = nn.Sequential(_stage(512), SppCsp(512, 256))
        self.lift32, self.side16 = nn.Sequential(Conv(256, 128), upsample()), Conv(256, 128)
        self.top_down16 = merge(128)
        self.lift16, self.side8 = nn.Sequential(Conv(128, 64), upsample()), Conv(128, 64)
        self.top_down8 = merge(64)
        self.down8, self.bottom_up16 = Conv(64, 128, 3, 2), merge(128)
        self.down16, self.bottom_up32 = Conv(128, 256, 3, 2), merge(256)
        self.outputs = nn.ModuleList(Conv(width // 2, width, 3) for width in self.channels)

    def forward(self, images: Tensor) -> list[Tensor]:
        x8 = self.to8(images)
        x16 = self.to16(x8)
        x32 = self.to32(x16)
        x16 = self.top_down16(torch.cat([self.side16(x16), self.lift32(x32)], dim=1))
        x8 = self.top_down8(torch.cat([self.side8(x8), self.lift16(x16)], dim=1))
        x16 = self.bottom_up16(torch.cat([self.down8(x8), x16], dim=1))
        x32 = self.bottom_up32(torch.cat([self.down16(x16), x32], dim=1))
        return [output(x) for output, x in zip(self.outputs, (x8, x16, x32), strict=True)]


def _stage(channels: int) -> nn.Module:
    return nn.Sequential(nn.MaxPool2d(2), Elan(channels // 2, channels))
