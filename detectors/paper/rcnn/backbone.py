"""The R-CNN's feature extractor: ResNet-50 or VGG16, and the pyramid on top."""

from __future__ import annotations

from collections import OrderedDict
from typing import Self

from torch import Tensor, nn
from torchvision.models import resnet50, vgg16
from torchvision.models._utils import IntermediateLayerGetter
from torchvision.ops import FeaturePyramidNetwork

from detectors.paper.layers.bottom_up import BottomUpPath
from detectors.paper.switches import RcnnSwitches

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


class Backbone(nn.Module):
    """Maps images to feature maps of `channels` channels, one for each of `strides`."""

    def __init__(self, switches: RcnnSwitches) -> None:
        super().__init__()
        self.channels = 512 if switches.backbone == "vgg16" else 256
        self.pretrained = False
        self.strides: tuple[int, ...]
        self.pyramid: nn.Module | None = None
        if switches.backbone == "vgg16":
            self.strides = (16,)
            self.trunk = IntermediateLayerGetter(vgg16().features, {"29": "conv5_3"})
        else:
            self.strides = (32,) if switches.neck == "none" else (4, 8, 16, 32)
            stages = ["layer1", "layer2", "layer3", "layer4"][-len(self.strides) :]
            self.trunk = IntermediateLayerGetter(resnet50(), {stage: stage for stage in stages})
            if switches.neck == "none":
                self.pyramid = _Reduction(2048, self.channels)
            else:
                self.pyramid = FeaturePyramidNetwork([256, 512, 1024, 2048], self.channels)
        self.bottom_up = BottomUpPath(self.channels, 4) if switches.neck == "pfpn" else nn.Identity()

    def freeze(self, stages: int) -> None:
        """For a pretrained ResNet: fix all BatchNorm statistics, the stem, and the first `stages` stages."""
        self.pretrained = True
        for name, part in self.trunk.items():
            part.requires_grad_(name.startswith("layer") and int(name[-1]) > stages)
        self.train(self.training)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        if self.pretrained:
            self.trunk.eval()
        return self

    def forward(self, images: Tensor) -> list[Tensor]:
        mean, std = (images.new_tensor(values).view(3, 1, 1) for values in (IMAGENET_MEAN, IMAGENET_STD))
        features = self.trunk((images - mean) / std)
        if self.pyramid is not None:
            features = self.pyramid(features)
        return self.bottom_up(list(features.values()))


class _Reduction(nn.Module):
    """Stands in for the pyramid where there is one level."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, 1)

    def forward(self, features: OrderedDict[str, Tensor]) -> dict[str, Tensor]:
        return {name: self.conv(x) for name, x in features.items()}
