"""Parameters and arithmetic of a model, counted without allocating its weights."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from detectors.paper.blueprint import Blueprint
from detectors.paper.build import build_model
from detectors.paper.rcnn.model import FasterRcnn


class Cost(NamedTuple):
    parameters: int
    gflops: float
    """Twice the multiply-adds of convolutions and linear layers, for one square image."""


def measure_cost(blueprint: Blueprint) -> Cost:
    with torch.device("meta"), torch.no_grad(), FlopCounterMode(display=False) as counter:
        model = build_model(blueprint).eval()
        image = torch.empty(1, 3, blueprint.size, blueprint.size)
        second_stage = 0
        if isinstance(model, FasterRcnn):
            # Choosing proposals needs real values, so the second stage is counted from its layers' sizes.
            model.proposer.predict(model.backbone(image))
            layers = [layer for layer in model.classifier.modules() if isinstance(layer, nn.Linear)]
            second_stage = 2 * model.proposer.count * sum(layer.weight.numel() for layer in layers)
        else:
            model(image)
    parameters = sum(parameter.numel() for parameter in model.parameters())
    return Cost(parameters, (counter.get_total_flops() + second_stage) / 1e9)
