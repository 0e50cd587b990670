"""YOLOv5s (version 6), and YOLO-MCA, which replaces the reduction after the backbone."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from detectors.paper.layers.c3 import C3
from detectors.paper.layers.conv import SiluConv, upsample
from detectors.paper.layers.mca import MultiBranchAttention
from detectors.paper.layers.spp import PyramidPooling
from detectors.paper.switches import Yolov5Switches
from detectors.paper.yolo.body import Body


class Yolov5Body(Body):
    channels = (128, 256, 512)
    strides = (8, 16, 32)

    def __init__(self, switches: Yolov5Switches) -> None:
        super().__init__()
        self.to8 = nn.Sequential(SiluConv(3, 32, 6, 2), _stage(64, 1), _stage(128, 2))
        self.to16 = _stage(256, 3)
        self.to32 = nn.Sequential(_stage(512, 1), SiluConv(512, 256), PyramidPooling(), SiluConv(1024, 512))
        self.reduce32 = (
            MultiBranchAttention(512, 256, switches.mca_attn) if switches.mca else SiluConv(512, 256)
        )
        self.up = upsample()
        self.reduce16 = nn.Sequential(C3(512, 256), SiluConv(256, 128))
        self.output8 = C3(256, 128)
        self.down8 = SiluConv(128, 128, 3, 2)
        self.output16 = C3(256, 256)
        self.down16 = SiluConv(256, 256, 3, 2)
        self.output32 = C3(512, 512)

    def forward(self, images: Tensor) -> list[Tensor]:
        x8 = self.to8(images)
        x16 = self.to16(x8)
        x32 = self.reduce32(self.to32(x16))
        x16 = self.reduce16(torch.cat([self.up(x32), x16], dim=1))
        x8 = self.output8(torch.cat([self.up(x16), x8], dim=1))
        x16 = self.output16(torch.cat([self.down8(x8), x16], dim=1))
        return [x8, x16, self.output32(torch.cat([self.down16(x16), x32], dim=1))]


def _stage(channels: int, depth: int) -> nn.Module:
    return nn.Sequential(
        SiluConv(channels // 2, channels, 3, 2), C3(channels, channels, depth, shortcuts=True)
    )
