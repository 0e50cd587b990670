"""Builds the model that a blueprint describes, with random weights."""

from __future__ import annotations

from detectors.paper.blueprint import Blueprint
from detectors.paper.model import PaperModel
from detectors.paper.rcnn.model import FasterRcnn
from detectors.paper.switches import RcnnSwitches, SiteSwitches, YoloSwitches
from detectors.paper.yolo.model import Yolo
from detectors.site.model import SiteModel


def build_model(blueprint: Blueprint) -> PaperModel:
    switches = blueprint.switches
    if isinstance(switches, RcnnSwitches):
        return FasterRcnn(blueprint, switches)
    if isinstance(switches, SiteSwitches):
        return SiteModel(blueprint, switches)
    assert isinstance(switches, YoloSwitches)
    return Yolo(blueprint, switches)
