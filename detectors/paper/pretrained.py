"""The openly licensed backbones on the Hugging Face hub, with their weights under our names."""

from __future__ import annotations

from pathlib import Path

from safetensors.torch import load_file
from torch import Tensor

from detectors.errors import ModelUnavailableError
from detectors.hub import hub_folder
from detectors.paper.switches import RcnnSwitches, SiteSwitches, Switches
from detectors.site.vit import from_published

DINOV2 = "facebook/dinov2-small"
RESNETS = {"imagenet": "timm/resnet50.a1_in1k", "coco": "facebook/detr-resnet-50"}
TRUNK = "backbone.trunk."
_DETR_TRUNK = "model.backbone.conv_encoder.model."


def backbone_source(switches: Switches) -> str | None:
    """The hub id of the weights that this model's backbone starts from, if there are any."""
    if isinstance(switches, SiteSwitches):
        return DINOV2
    if isinstance(switches, RcnnSwitches) and switches.backbone == "resnet50":
        return RESNETS[switches.backbone_weights]
    return None


def backbone_weights(source: str) -> dict[str, Tensor]:
    weights = load_file(weights_file(source))
    if source == DINOV2:
        weights = from_published(weights)
    elif source == RESNETS["coco"]:
        weights = {k.removeprefix(_DETR_TRUNK): v for k, v in weights.items() if k.startswith(_DETR_TRUNK)}
    return {TRUNK + name: tensor.clone() for name, tensor in weights.items() if not name.startswith("fc.")}


def weights_file(source: str) -> Path:
    if not (path := hub_folder(source, ["model.safetensors"]) / "model.safetensors").exists():
        raise ModelUnavailableError(f"Cannot download the backbone {source}. Check the network.")
    return path
