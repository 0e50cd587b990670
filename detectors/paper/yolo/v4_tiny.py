"""YOLOv4-tiny (arXiv:2011.08036), and YOLOv4-CSATT: attention, dilated context and a two-way neck."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from detectors.paper.layers.conv import Conv, upsample
from detectors.paper.layers.csatt import ChannelSpatialAttention
from detectors.paper.layers.dcspp import DilatedContext
from detectors.paper.layers.eca_residual import EcaResidual
from detectors.paper.layers.spp import PyramidPooling
from detectors.paper.layers.tiny_csp import TinyCsp
from detectors.paper.switches import Yolov4Switches
from detectors.paper.yolo.body import Body


class Yolov4TinyBody(Body):
    channels = (256, 512)
    strides = (16, 32)

    def __init__(self, switches: Yolov4Switches) -> None:
        super().__init__()
        self.backbone = _EcaBackbone(switches.block_attn) if switches.block == "eca" else _CspBackbone()
        self.reduce = nn.Sequential(Conv(512, 512, 3), Conv(512, 256))
        self.context = _context(switches)
        attend = ChannelSpatialAttention if switches.csatt else nn.Identity
        self.attend16, self.attend32 = attend(), attend()
        self.lift = nn.Sequential(Conv(256, 128), upsample())
        self.output16 = Conv(384, 256, 3)
        self.down = Conv(256, 128, 3, 2) if switches.pan else None
        self.output32 = Conv(384 if switches.pan else 256, 512, 3)

    def forward(self, images: Tensor) -> list[Tensor]:
        fine, coarse = self.backbone(images)
        coarse = self.attend32(self.context(self.reduce(coarse)))
        fine = self.output16(torch.cat([self.lift(coarse), self.attend16(fine)], dim=1))
        if self.down is not None:
            coarse = torch.cat([self.down(fine), coarse], dim=1)
        return [fine, self.output32(coarse)]


class _CspBackbone(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(Conv(3, 32, 3, 2), Conv(32, 64, 3, 2))
        self.blocks = nn.ModuleList(TinyCsp(channels) for channels in (64, 128, 256))

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        x = self.stem(images)
        for block in self.blocks:
            x, inner = block(x)
        return inner, x


class _EcaBackbone(nn.Module):
    def __init__(self, attention_name: str) -> None:
        super().__init__()
        blocks = (EcaResidual(channels, attention_name) for channels in (32, 64, 128))
        self.to16 = nn.Sequential(Conv(3, 32, 3, 2), *blocks)
        self.to32 = EcaResidual(256, attention_name)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        fine = self.to16(images)
        return fine, self.to32(fine)


def _context(switches: Yolov4Switches) -> nn.Module:
    if switches.spp == "dc":
        return DilatedContext(256, switches.dilations)
    if switches.spp == "max":
        return nn.Sequential(PyramidPooling(), Conv(1024, 256))
    return nn.Identity()
