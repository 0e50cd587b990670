"""Focal loss (arXiv:1708.02002), with the usual constants since the PAM-YOLO paper gives none."""

from __future__ import annotations

from torch import Tensor
from torchvision.ops import sigmoid_focal_loss


def focal_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """One loss for each element."""
    return sigmoid_focal_loss(logits, targets, alpha=0.25, gamma=2, reduction="none")
