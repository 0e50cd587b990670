"""The weights that a run starts from: random, a pretrained backbone's, or another checkpoint's."""

from __future__ import annotations

import logging
from dataclasses import replace
from pathlib import Path

import torch

from detectors.errors import DetectorError
from detectors.paper.blueprint import Anchors, Blueprint
from detectors.paper.build import build_model
from detectors.paper.checkpoint import load_model
from detectors.paper.model import PaperModel
from detectors.paper.pretrained import backbone_source, backbone_weights
from detectors.paper.rcnn.model import FasterRcnn
from detectors.site.model import SiteModel
from detectors.training.plan import Plan

log = logging.getLogger(__name__)


def starting_model(plan: Plan, resumed_anchors: Anchors | None = None) -> PaperModel:
    """When resuming, only the model's layout matters: its weights are about to be replaced."""
    blueprint, init = plan.blueprint, plan.job.init
    torch.manual_seed(plan.job.seed)
    if resumed_anchors:
        model = build_model(replace(blueprint, anchors=resumed_anchors))
    else:
        model = _from_checkpoint(blueprint, init) if init else build_model(blueprint)
    if plan.recipe.pretrained and (source := backbone_source(blueprint.switches)):
        if not init and not resumed_anchors:
            model.load_state_dict(model.state_dict() | backbone_weights(source))
        if isinstance(model, FasterRcnn):
            model.backbone.freeze(plan.recipe.frozen_stages)
    return model


def _from_checkpoint(blueprint: Blueprint, path: Path) -> PaperModel:
    """Copies every weight whose name and shape match. If the classes differ, their outputs restart.

    `site` keeps those of the classes that both have.
    """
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
    if isinstance(model, SiteModel) and isinstance(source, SiteModel):
        model.copy_classes(source)
    share = sum(tensor.numel() for tensor in copied.values()) / sum(tensor.numel() for tensor in own.values())
    log.info("Took %.1f%% of the weights from %s.", 100 * share, path)
    return model
