"""A trained model in one safetensors file, which needs nothing else to run."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from detectors.errors import DetectorError
from detectors.network import Network
from detectors.paper.anchors import published_anchors
from detectors.paper.blueprint import Blueprint, as_anchors
from detectors.paper.build import build_model
from detectors.paper.catalogue import ARCHITECTURES
from detectors.paper.compact import pack, unpack
from detectors.paper.fuse import fused_network
from detectors.paper.model import PaperModel
from detectors.paper.settings import parse_settings
from detectors.paper.tensor_file import HEADER_KEY, read_header, read_tensors, write_tensors

FORMAT_VERSION = 1
_SIZES = range(1, 8193)


def save_model(path: Path, model: PaperModel, training: Mapping[str, Any] | None = None) -> None:
    """`training` is a free note on how the weights came about."""
    blueprint = model.blueprint
    header = {
        "format_version": FORMAT_VERSION,
        "architecture": blueprint.architecture,
        "switches": blueprint.switches.model_dump(),
        "class_names": blueprint.class_names,
        "size": blueprint.size,
        "anchors": model.anchors,
        "training": dict(training or {}),
    }
    write_tensors(path, model.state_dict(), HEADER_KEY, header)


def save_compact(source: Path, path: Path) -> None:
    """A small copy of a checkpoint. Loading it takes the backbone's untouched weights from the hub."""
    model = load_model(source)
    tensors, note = pack(model.state_dict(), model.blueprint.switches)
    write_tensors(path, tensors, HEADER_KEY, read_header(source, HEADER_KEY) | {"compact": note})


def load_model(path: Path) -> PaperModel:
    """The model as it was saved, in eval mode and with BatchNorm unfused."""
    weights, header = read_tensors(path, HEADER_KEY)
    if header.get("format_version") != FORMAT_VERSION or str(header.get("architecture")) not in ARCHITECTURES:
        raise DetectorError(
            f"{path} holds {header.get('architecture')!r} in format {header.get('format_version')}, "
            "which this version cannot read. Upgrade Scenewatch."
        )
    try:
        with torch.device("meta"):  # random weights would only be thrown away
            model = build_model(_blueprint(header, path))
        if "compact" in header:
            weights = unpack(weights, header["compact"], model.blueprint.switches)
        model.load_state_dict(weights, assign=True)
    except (KeyError, TypeError, ValueError, RuntimeError):
        raise DetectorError(f"{path}: the weights do not fit the header. Copy or train it again.") from None
    return model.float().eval()


def load_network(path: Path) -> Network:
    return fused_network(load_model(path))


def _blueprint(header: Mapping[str, Any], path: Path) -> Blueprint:
    name = header["architecture"]
    switches = parse_settings(type(ARCHITECTURES[name].switches), header["switches"], str(path))
    anchors = as_anchors(header["anchors"])
    blueprint = Blueprint(name, switches, tuple(header["class_names"]), int(header["size"]), anchors)
    if blueprint.size not in _SIZES or np.shape(anchors) != np.shape(published_anchors(blueprint)):
        raise ValueError("impossible size or anchors")
    return blueprint
