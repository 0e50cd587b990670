"""The YOLO loss: box, objectness and class terms, averaged on each level and summed over the levels."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, one_hot
from torchvision.ops import generalized_box_iou_loss, sigmoid_focal_loss

from detectors.paper.geometry import iou
from detectors.paper.losses.boxes import ciou_loss, iou_loss
from detectors.paper.losses.wise_iou import WiseIoU
from detectors.paper.switches import YoloSwitches
from detectors.paper.targets import Targets
from detectors.paper.yolo.assigners import ASSIGNERS
from detectors.paper.yolo.head import Predictions


@dataclass(frozen=True)
class Weighting:
    box: float
    classes: float
    objectness: tuple[float, ...]
    """One weight a level, from fine to coarse."""
    soft_objectness: bool
    """Whether a positive's objectness target is the quality of its box, rather than 1."""

    @classmethod
    def yolov5(cls, levels: int, class_count: int, size: int) -> Weighting:
        share = 3 / levels
        balance = (4.0, 1.0, 0.4) if levels == 3 else (4.0, 1.0, 0.25, 0.06)
        objectness = tuple(share * (size / 640) ** 2 * weight for weight in balance)
        return cls(share * 0.05, share * 0.5 * class_count / 80, objectness, soft_objectness=True)

    @classmethod
    def yolov4(cls, class_count: int, size: int) -> Weighting:
        objectness = tuple(5 * (size / 416) ** 2 * weight for weight in (1.0, 0.4))
        return cls(0.05, class_count / 80, objectness, soft_objectness=False)


class YoloLoss(nn.Module):
    """Terms are per image; the trainer applies any scaling by the batch size."""

    def __init__(self, switches: YoloSwitches, weighting: Weighting) -> None:
        super().__init__()
        self.switches = switches
        self.weighting = weighting
        name = switches.box_loss
        plain = {"iou": iou_loss, "giou": generalized_box_iou_loss, "ciou": ciou_loss}
        self.box_loss: Callable[[Tensor, Tensor], Tensor] = plain.get(name) or WiseIoU(int(name[-1]))

    def forward(self, predictions: Predictions, targets: Targets) -> dict[str, Tensor]:
        objects = targets.where(~targets.ignored)
        with torch.no_grad():
            target, index = ASSIGNERS[self.switches.assigner](predictions, objects)
        image, true_boxes = objects.image_ids[target], objects.boxes[target]
        logits = predictions.logits[image, index].float()  # (positives, 5 + K)
        boxes = predictions.decode(logits, predictions.priors[index])
        box_losses = self.box_loss(boxes, true_boxes)

        # Dividing by the number of positives on the same level turns a plain sum into a sum of level means.
        level_sizes = index.new_tensor(predictions.level_sizes)
        level = torch.bucketize(index, level_sizes.cumsum(0), right=True)
        share = 1 / level.bincount(minlength=len(level_sizes))[level]

        if not self.weighting.soft_objectness:
            quality = torch.ones_like(box_losses)
        elif isinstance(self.box_loss, WiseIoU):
            quality = iou(boxes, true_boxes).detach()
        else:
            quality = (1 - box_losses.detach()).clamp(min=0)
        return {
            "box": self.weighting.box * (box_losses * share).sum(),
            "objectness": self._objectness(predictions, targets, image, index, quality),
            "class": self.weighting.classes
            * (self._classes(logits, objects.class_ids[target]) * share).sum(),
        }

    def _classes(self, logits: Tensor, class_ids: Tensor) -> Tensor:
        class_logits = logits[:, 5:]
        if class_logits.shape[1] == 1:
            return logits.new_zeros(len(logits))
        wanted = one_hot(class_ids, class_logits.shape[1]).float()
        if self.switches.focal:  # arXiv:1708.02002's constants, since the PAM-YOLO paper gives none
            return sigmoid_focal_loss(class_logits, wanted, alpha=0.25, gamma=2).mean(dim=1)
        return binary_cross_entropy_with_logits(class_logits, wanted, reduction="none").mean(dim=1)

    def _objectness(
        self, predictions: Predictions, targets: Targets, image: Tensor, index: Tensor, quality: Tensor
    ) -> Tensor:
        logits = predictions.logits[..., 4].float()  # (B, N)
        # Where two boxes share a prediction the better fit wins, whatever their order.
        wanted = logits.new_zeros(logits.numel())
        wanted.scatter_reduce_(0, image * logits.shape[1] + index, quality, "amax")
        counted = ~self._undecided(predictions, targets)
        counted[image, index] = True
        losses = binary_cross_entropy_with_logits(logits, wanted.view_as(logits), reduction="none") * counted
        levels = losses.split(predictions.level_sizes, dim=1)
        weights = self.weighting.objectness
        return torch.stack([w * level.mean() for w, level in zip(weights, levels, strict=True)]).sum()

    @torch.no_grad()
    def _undecided(self, predictions: Predictions, targets: Targets) -> Tensor:
        """Predictions that must not be taught as background: (B, N)."""
        undecided = torch.zeros_like(predictions.logits[..., 0], dtype=torch.bool)
        cell_centres = (predictions.priors[:, :2] + 0.5) * predictions.priors[:, 2:3]
        for image in targets.image_ids[targets.ignored].unique().tolist():
            undecided[image] = targets.in_ignored_region(image, cell_centres)
        if self.switches.assigner == "best":
            for image, boxes in enumerate(predictions.boxes()):
                undecided[image] |= (iou(targets.objects(image).boxes[:, None], boxes) > 0.5).any(dim=0)
        return undecided
