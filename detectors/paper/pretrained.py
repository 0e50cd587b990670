"""The openly licensed backbones on the Hugging Face hub, with their weights under our names."""

from __future__ import annotations

from safetensors.torch import load_file
from torch import Tensor

from detectors.errors import ModelUnavailableError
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


def weights_file(source: str) -> str:
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    constants.HF_HUB_DISABLE_TELEMETRY = True  # the variable of that name is read only on import
    if isinstance(cached := try_to_load_from_cache(source, "model.safetensors"), str):
        return cached
    try:
        return hf_hub_download(source, "model.safetensors")
    except Exception as error:  # The hub client raises its HTTP library's errors as well as its own.
        raise ModelUnavailableError(
            f"Cannot download the backbone {source} from the Hugging Face hub ({type(error).__name__}). "
            "Check the network, or copy ~/.cache/huggingface from a machine that has it."
        ) from error
