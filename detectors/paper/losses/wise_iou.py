"""Wise-IoU (arXiv:2301.10051): a box loss that weighs each box by how it compares with recent ones."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from detectors.paper.losses.boxes import iou_loss, squared_distance_and_diagonal

ALPHA = 1.9
DELTA = 3.0


class WiseIoU(nn.Module):
    """Version 1 stresses off-centre boxes, 2 also hard ones, and 3 those of middling quality."""

    mean_loss: Tensor

    def __init__(self, version: int) -> None:
        super().__init__()
        self.version = version
        self.momentum = 0.01
        self.register_buffer("mean_loss", torch.ones(()))

    def fit_to_run(self, total_steps: float) -> None:
        """Let the running mean forget 95% of its past in a sixth of the run."""
        self.momentum = 1 - 0.05 ** (6 / max(total_steps, 6))

    def forward(self, predicted: Tensor, true: Tensor) -> Tensor:
        """Call once a step, with the positives of every level."""
        loss = iou_loss(predicted, true)
        if self.training and len(loss):
            self.mean_loss.lerp_(loss.detach().mean().nan_to_num(1.0), self.momentum)
        distance, diagonal = squared_distance_and_diagonal(predicted, true)
        weighted = torch.exp(distance / diagonal.detach()) * loss
        if self.version == 1:
            return weighted
        outlier = loss.detach() / self.mean_loss
        if self.version == 2:
            return outlier.sqrt() * weighted
        return outlier / (DELTA * ALPHA ** (outlier - DELTA)) * weighted
