"""Weights small enough to pass around: without what the hub already has, and the rest in 8 bits."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from detectors.errors import DetectorError
from detectors.paper.pretrained import backbone_source, backbone_weights
from detectors.paper.switches import Switches

_SCALE = ".scale"
_WORTH_ROUNDING = 20_000
"""Smaller layers save little, and the output layers are among them."""


def pack(weights: Mapping[str, Tensor], switches: Switches) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The tensors to store, and the note that `unpack` needs."""
    source = backbone_source(switches)
    published = backbone_weights(source) if source else {}
    same = {name: tensor for name, tensor in published.items() if torch.equal(tensor, weights[name])}
    packed = {}
    for name, tensor in weights.items():
        if name in same:
            continue
        if tensor.ndim > 1 and tensor.numel() >= _WORTH_ROUNDING:
            largest = tensor.abs().amax(dim=tuple(range(1, tensor.ndim)), keepdim=True)
            packed[name + _SCALE] = scale = largest.clamp(min=1e-12) / 127
            tensor = (tensor / scale).round().to(torch.int8)
        packed[name] = tensor
    return packed, {"backbone": source if same else None, "digest": _digest(same)}


def unpack(packed: Mapping[str, Tensor], note: Mapping[str, Any], switches: Switches) -> dict[str, Tensor]:
    weights = {
        name: tensor * packed[name + _SCALE] if tensor.dtype == torch.int8 else tensor
        for name, tensor in packed.items()
        if not name.endswith(_SCALE)
    }
    # The architecture names the source, so that a file cannot have anything else downloaded.
    if note["backbone"] and (source := backbone_source(switches)):
        published = {name: tensor for name, tensor in backbone_weights(source).items() if name not in weights}
        if _digest(published) != note["digest"]:
            raise DetectorError(
                f"This copy of {source} is not the one that the model was trained on. Delete it from "
                "the Hugging Face cache and try again, or upgrade Scenewatch."
            )
        weights |= published
    return weights


def _digest(weights: Mapping[str, Tensor]) -> str:
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(weights[name].numpy().tobytes())
    return digest.hexdigest()[:16]
