"""Converting a `Network` to OpenVINO's format."""

import warnings
from typing import Any

import torch

from detectors.network import Network
from detectors.runtimes.openvino_import import import_openvino


def convert(network: Network, size: tuple[int, int] | None) -> Any:
    """An `openvino.Model` for one image of `size` (width, height), or of any size for None."""
    openvino = import_openvino()
    width, height = size or network.info.padded_size(*network.info.picture_size(16, 9))
    shape = [1, 3, height, width] if size else [1, 3, -1, -1]
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        traced = torch.jit.trace(network.module, torch.rand(1, 3, height, width), check_trace=False)
        return openvino.convert_model(traced, example_input=torch.rand(1, 3, height, width), input=[shape])
