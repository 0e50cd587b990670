"""Parameters and arithmetic of a model, counted without allocating its weights."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path
from typing import NamedTuple

from detectors.cache import cached
from detectors.errors import DetectorError
from detectors.paper.blueprint import Blueprint
from detectors.paper.catalogue import ARCHITECTURES


class Cost(NamedTuple):
    parameters: int
    gflops: float
    """Twice the multiply-adds of convolutions and linear layers, for one square image."""


def published_costs() -> dict[str, Cost]:
    """Of every architecture. Counting takes seconds, so it is done once for each version of their code."""

    def count() -> str:
        return json.dumps({name: measure_cost(Blueprint.published(name)) for name in ARCHITECTURES})

    code = b"".join(map(Path.read_bytes, sorted(Path(__file__).parents[1].rglob("*.py"))))
    name = f"costs/{hashlib.sha256(code).hexdigest()[:16]}.json"
    try:
        counted = cached(name, lambda path: path.write_text(count(), "utf-8")).read_text("utf-8")
    except DetectorError:  # The cache cannot be written.
        counted = count()
    return {name: Cost(*figures) for name, figures in json.loads(counted).items()}


def measure_cost(blueprint: Blueprint) -> Cost:
    import torch
    from torch.utils.flop_counter import FlopCounterMode

    from detectors.paper.build import build_model
    from detectors.paper.rcnn.model import FasterRcnn

    with torch.device("meta"), torch.no_grad(), FlopCounterMode(display=False) as counter:
        model = build_model(blueprint).eval()
        image = torch.empty(1, 3, blueprint.size, blueprint.size)
        second_stage = 0
        if isinstance(model, FasterRcnn):
            # Choosing proposals needs real values, so the second stage is counted from its layers' sizes.
            model.proposer.predict(model.backbone(image))
            layers = [layer for layer in model.classifier.modules() if isinstance(layer, torch.nn.Linear)]
            second_stage = 2 * model.proposer.count * sum(layer.weight.numel() for layer in layers)
        else:
            model(image)
    parameters = sum(parameter.numel() for parameter in model.parameters())
    return Cost(parameters, (counter.get_total_flops() + second_stage) / 1e9)
