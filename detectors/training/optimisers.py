"""Which optimiser trains which weights, at what rate."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import torch
from torch import nn
from torch.optim import SGD, AdamW, Optimizer

from detectors.paper.model import PaperModel
from detectors.paper.pretrained import TRUNK
from detectors.training.muon import Muon
from detectors.training.recipe import Recipe


def make_optimisers(model: PaperModel, recipe: Recipe, dtype: torch.dtype) -> list[Optimizer]:
    """Each parameter group holds its `full_rate`, for the schedule to scale."""
    weights = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    if recipe.optimiser == "sgd":
        nesterov = recipe.nesterov and recipe.momentum > 0
        return [SGD(_groups(weights, recipe), momentum=recipe.momentum, nesterov=nesterov, fused=True)]
    optimisers: list[Optimizer] = []
    if recipe.optimiser == "muon":
        # Each output layer's rows have scales of their own.
        outputs = model.class_layers + model.output_layers
        hidden = {
            name: weights.pop(name)
            for name, weight in list(weights.items())
            if _suits_muon(weight) and not name.startswith(outputs)
        }
        optimisers.append(Muon(_groups(hidden, recipe), recipe.momentum, dtype))
    return [*optimisers, AdamW(_groups(weights, recipe), betas=(recipe.momentum, 0.99), fused=True)]


def _suits_muon(weight: nn.Parameter) -> bool:
    """Convolutions that mix channels, and wide linear layers."""
    return weight.shape[1] > 1 if weight.ndim == 4 else weight.ndim == 2 and min(weight.shape) >= 512


def _groups(weights: dict[str, nn.Parameter], recipe: Recipe) -> list[dict[str, Any]]:
    members = defaultdict(list)
    for name, weight in weights.items():
        pretrained = recipe.pretrained and name.startswith(TRUNK)
        rate = recipe.rate * (recipe.backbone_rate if pretrained else 1)
        members[rate, recipe.weight_decay if weight.ndim > 1 else 0.0].append(weight)
    return [
        {"params": group, "full_rate": rate, "weight_decay": decay}
        for (rate, decay), group in members.items()
    ]
