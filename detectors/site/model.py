"""The `site` detector. It learns from small crops, and looks at a picture twice: whole, and at half size."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d

from detectors.paper.blueprint import Blueprint
from detectors.paper.model import PaperModel
from detectors.paper.switches import SiteSwitches
from detectors.paper.targets import Targets
from detectors.site.head import Cells, Head
from detectors.site.loss import dense_losses
from detectors.site.vit import Vit
from detectors.site.voting import best_rows, vote


class SiteModel(PaperModel):
    class_layers = ("head.classes.",)
    output_layers = ("head.sides.",)

    def __init__(self, blueprint: Blueprint, switches: SiteSwitches) -> None:
        super().__init__(blueprint)
        self.backbone = nn.ModuleDict({"trunk": Vit(switches.adapted_blocks, switches.rank)})
        self.head = Head(len(blueprint.class_names))

    @torch.no_grad()
    def copy_classes(self, source: SiteModel) -> None:
        """Take over the outputs of the classes that both models have."""
        known = source.blueprint.class_names
        for own, theirs in zip(self.head.classes.parameters(), source.head.classes.parameters(), strict=True):
            for row, name in enumerate(self.blueprint.class_names):
                if name in known:
                    own[row] = theirs[known.index(name)]

    def cells(self, images: Tensor) -> Cells:
        return self.head(self.features(images), images)

    def candidates(self, images: Tensor) -> Tensor:
        full = self.cells(images)
        # Mirrored as well, so that the two views make different mistakes.
        half = self.cells(avg_pool2d(images, 2).flip(3))
        width = full.places[-1, 0] + full.places[-1, 2] / 2
        x1, y1, x2, y2 = (2 * half.boxes).unbind(dim=2)
        restored = torch.stack([width - x2, y1, width - x1, y2], dim=2)
        return vote(best_rows(full.logits.sigmoid(), full.boxes), best_rows(half.logits.sigmoid(), restored))

    def losses(self, images: Tensor, targets: Targets) -> dict[str, Tensor]:
        return self.head_losses(self.features(images), images, targets)

    def features(self, images: Tensor) -> Tensor:
        return self.backbone["trunk"](images)

    def head_losses(self, features: Tensor, images: Tensor, targets: Targets) -> dict[str, Tensor]:
        cells = self.head(features, images)
        with torch.autocast(images.device.type, enabled=False):
            return dense_losses(cells, targets)
