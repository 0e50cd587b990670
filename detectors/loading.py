"""Loading any supported model, on the best runtime for this machine."""

from __future__ import annotations

import ctypes
import re
import sys
from dataclasses import replace
from typing import TYPE_CHECKING

from detectors.errors import DetectorError
from detectors.network import ModelInfo, Network
from detectors.weights import Weights, find_weights

if TYPE_CHECKING:
    from detectors.runtimes.base import NetworkDetector

_PRECISIONS = {"openvino": ("auto", "int8", "bf16", "f32"), "torch": ("auto", "f16", "bf16", "f32")}


def load_network(model: str | Weights) -> Network:
    weights = find_weights(model) if isinstance(model, str) else model
    if weights.family == "ultralytics":
        from detectors.families import ultralytics_models

        return ultralytics_models.load_network(weights.path)
    if weights.family == "transformers":
        from detectors.families import transformers_models

        return transformers_models.load_network(weights.path)
    from detectors.paper import checkpoint

    return checkpoint.load_network(weights.path)


def load_detector(
    model: str | Weights,
    runtime: str = "auto",
    device: str = "auto",
    min_score: float | None = None,
    nms_iou: float | None = None,
    precision: str = "auto",
    size: int | None = None,
    allow_int8: bool = False,
) -> NetworkDetector:
    """A detector for a model's name, hub id or path. Settings left at None are the model's own.

    Precision `auto` is the fastest kind of float, or with `allow_int8` the fastest of all.
    """
    runtime, device = choose_runtime(runtime, device)
    if precision not in _PRECISIONS[runtime]:
        raise DetectorError(
            f"The {runtime} runtime has no precision {precision!r}. Use {', '.join(_PRECISIONS[runtime])}."
        )
    weights = find_weights(model) if isinstance(model, str) else model
    if runtime == "torch":
        from detectors.runtimes.torch_runtime import TorchDetector

        network = load_network(weights)
        return TorchDetector(
            replace(network, info=_adjusted(network.info, nms_iou, size)), device, min_score, precision
        )

    from detectors.runtimes.openvino_cache import ConvertedModel
    from detectors.runtimes.openvino_runtime import OpenVinoDetector

    converted = ConvertedModel(weights)
    precision = "fastest" if precision == "auto" and allow_int8 else precision
    return OpenVinoDetector(converted, _adjusted(converted.info, nms_iou, size), min_score, precision)


def choose_runtime(runtime: str, device: str) -> tuple[str, str]:
    """Resolve `auto`: torch on a GPU where there is one, otherwise OpenVINO on the CPU."""
    if runtime not in ("auto", *_PRECISIONS):
        raise DetectorError(f"Unknown runtime {runtime!r}. Use auto, openvino or torch.")
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", device):
        raise DetectorError(f"Unknown device {device!r}. Use cpu, cuda or cuda:N.")
    if device == "auto":
        device = "cuda" if runtime != "openvino" and _gpu_count() else "cpu"
    if device == "cpu":
        return "openvino" if runtime == "auto" else runtime, device
    if runtime == "openvino":
        raise DetectorError(
            f"OpenVINO runs on the CPU, not on {device}. Use --runtime torch or --device cpu."
        )
    if int(device.partition(":")[2] or 0) >= _gpu_count():
        raise DetectorError(
            f"Device {device} is not available: torch sees {_gpu_count()} CUDA GPUs. "
            "Check the driver and torch's build, or use --device cpu."
        )
    return "torch", device


def _gpu_count() -> int:
    try:  # Without a driver there is no need to spend seconds importing torch.
        if ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1").cuInit(0):
            return 0
    except OSError:
        return 0
    import torch

    return torch.cuda.device_count()


def _adjusted(info: ModelInfo, nms_iou: float | None, size: int | None) -> ModelInfo:
    if nms_iou is not None and info.nms_iou is not None:
        info = replace(info, nms_iou=nms_iou)
    return replace(info, size=size, short_side=None) if size else info
