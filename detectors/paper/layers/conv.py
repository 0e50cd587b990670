"""Convolution, BatchNorm and activation: the unit that every YOLO is made of."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from torch import nn


def leaky_relu() -> nn.Module:
    return nn.LeakyReLU(0.1, inplace=True)


def batch_norm(channels: int) -> nn.BatchNorm2d:
    return nn.BatchNorm2d(channels, eps=1e-3, momentum=0.03)


class Conv(nn.Sequential):
    """Pads so that only the stride changes the height and width."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int = 1,
        stride: int = 1,
        *,
        dilation: int = 1,
        groups: int = 1,
        activation: Callable[[], nn.Module] = leaky_relu,
    ) -> None:
        super().__init__()
        padding = dilation * ((kernel - 1) // 2)
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, groups, bias=False)
        self.norm = batch_norm(outputs)
        self.activation = activation()


SiluConv = partial(Conv, activation=nn.SiLU)


def upsample() -> nn.Module:
    return nn.Upsample(scale_factor=2.0, mode="nearest")
