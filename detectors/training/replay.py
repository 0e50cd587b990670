"""Teaches `site`'s head again from recent batches, which costs a sixth as much as a new batch does."""

from __future__ import annotations

from collections import deque

import torch
from torch import Tensor, nn

from detectors.paper.targets import Targets
from detectors.site.model import SiteModel

_BATCHES_KEPT = 48
"""Older features came from adapters that have changed too much since."""


class Replay:
    def __init__(self, model: SiteModel) -> None:
        self._model = model
        self._kept: deque[tuple[Tensor, Tensor, Targets]] = deque(maxlen=_BATCHES_KEPT)
        self._latest: Tensor | None = None
        model.backbone["trunk"].register_forward_hook(self._note)

    def keep(self, images: Tensor, targets: Targets) -> None:
        """Call after the model has seen this batch."""
        assert self._latest is not None
        self._kept.append((self._latest, images, targets))

    def losses(self) -> dict[str, Tensor]:
        return self._model.head_losses(*self._kept[int(torch.randint(len(self._kept), ()))])

    def _note(self, _: nn.Module, __: object, features: Tensor) -> None:
        self._latest = features.detach()
