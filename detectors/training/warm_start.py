"""The weights that a run starts from: random, ImageNet's, or another checkpoint's."""

from __future__ import annotations

import logging
from dataclasses import replace
from pathlib import Path

import torch
from safetensors.torch import load_file

from detectors.errors import DetectorError, ModelUnavailableError
from detectors.paper.blueprint import Anchors, Blueprint
from detectors.paper.build import build_model
from detectors.paper.checkpoint import load_model
from detectors.paper.model import PaperModel
from detectors.paper.rcnn.model import FasterRcnn
from detectors.paper.switches import RcnnSwitches
from detectors.training.plan import Plan

log = logging.getLogger(__name__)

RESNET_WEIGHTS = "timm/resnet50.a1_in1k"


def starting_model(plan: Plan, resumed_anchors: Anchors | None = None) -> PaperModel:
    """When resuming, only the model's layout matters: its weights are about to be replaced."""
    blueprint, init = plan.blueprint, plan.job.init
    torch.manual_seed(plan.job.seed)
    if resumed_anchors:
        model = build_model(replace(blueprint, anchors=resumed_anchors))
    else:
        model = _from_checkpoint(blueprint, init) if init else build_model(blueprint)
    switches = blueprint.switches
    if plan.recipe.pretrained and isinstance(switches, RcnnSwitches) and switches.backbone == "resnet50":
        assert isinstance(model, FasterRcnn)
        if not init and not resumed_anchors:
            weights = load_file(resnet_weights_file())
            model.backbone.trunk.load_state_dict(
                {k: v for k, v in weights.items() if not k.startswith("fc.")}
            )
        model.backbone.freeze(plan.recipe.frozen_stages)
    return model


def resnet_weights_file() -> str:
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    constants.HF_HUB_DISABLE_TELEMETRY = True  # the variable of that name is read only on import
    if isinstance(cached := try_to_load_from_cache(RESNET_WEIGHTS, "model.safetensors"), str):
        return cached
    try:
        return hf_hub_download(RESNET_WEIGHTS, "model.safetensors")
    except Exception as error:  # The hub client raises its HTTP library's errors as well as its own.
        raise ModelUnavailableError(
            f"Cannot download {RESNET_WEIGHTS} from the Hugging Face hub ({type(error).__name__}). Check the "
            "network, or start from random weights with --set pretrained=false."
        ) from error


def _from_checkpoint(blueprint: Blueprint, path: Path) -> PaperModel:
    """Copies every weight whose name and shape match. Class outputs restart if the classes differ."""
    source = load_model(path)
    if type(source.blueprint.switches) is not type(blueprint.switches):
        raise DetectorError(
            f"{path} holds {source.blueprint.architecture}, which shares no layers with "
            f"{blueprint.architecture}. Give --init a checkpoint of the same model or of its baseline."
        )
    same_classes = source.blueprint.class_names == blueprint.class_names
    if same_classes and source.blueprint.switches == blueprint.switches:
        blueprint = replace(blueprint, anchors=source.anchors)  # the copied outputs are relative to these
    model = build_model(blueprint)
    own = model.state_dict()
    copied = {
        name: tensor
        for name, tensor in source.state_dict().items()
        if name in own
        and own[name].shape == tensor.shape
        and (same_classes or not name.startswith(model.class_layers))
    }
    model.load_state_dict(copied, strict=False)
    share = sum(tensor.numel() for tensor in copied.values()) / sum(tensor.numel() for tensor in own.values())
    log.info("Took %.1f%% of the weights from %s.", 100 * share, path)
    return model
