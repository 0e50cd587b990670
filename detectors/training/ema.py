"""An exponential moving average of a model's weights."""

from __future__ import annotations

import copy

import torch
from torch import Tensor

from detectors.paper.model import PaperModel


class WeightAverage:
    def __init__(self, model: PaperModel, decay: float) -> None:
        self.model = copy.deepcopy(model).eval()
        self._decay = decay
        self._averaged, self._live = _changing(self.model), _changing(model)

    @torch.no_grad()
    def update(self, step: int) -> None:
        # The ramp keeps the average to about the last tenth of the steps, however short the run.
        decay = min(self._decay, step / (step + 10))
        torch._foreach_lerp_(self._averaged, self._live, 1 - decay)


def _changing(model: PaperModel) -> list[Tensor]:
    trained: list[Tensor] = [parameter for parameter in model.parameters() if parameter.requires_grad]
    return trained + [buffer for buffer in model.buffers() if buffer.is_floating_point()]
