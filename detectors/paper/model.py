"""What training and inference ask of every paper model."""

from __future__ import annotations

from abc import ABC, abstractmethod

from torch import Tensor, nn

from detectors.paper.anchors import published_anchors
from detectors.paper.blueprint import Blueprint
from detectors.paper.targets import Targets


class PaperModel(nn.Module, ABC):
    """Takes RGB images in 0 to 1, (B, 3, H, W), with sides that are multiples of the model's stride."""

    class_layers: tuple[str, ...]
    """Prefixes of the weights whose meaning depends on the list of classes."""
    output_layers: tuple[str, ...] = ()
    """Prefixes of the other weights that give outputs rather than features."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.blueprint = blueprint
        self.anchors = blueprint.anchors or published_anchors(blueprint)

    def forward(self, images: Tensor, targets: Targets | None = None) -> Tensor | dict[str, Tensor]:
        return self.candidates(images) if targets is None else self.losses(images, targets)

    @abstractmethod
    def candidates(self, images: Tensor) -> Tensor:
        """(B, N, 6) before NMS: x1, y1, x2, y2, score, class id. N depends only on the input's size."""

    @abstractmethod
    def losses(self, images: Tensor, targets: Targets) -> dict[str, Tensor]:
        """The terms of the training loss by name, each already weighted."""
