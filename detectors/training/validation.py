"""Scores a model in training through the same runtime and scorer that `eval` uses."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import supervision as sv
import torch

from detectors.datasets import Sample
from detectors.evaluation.predictions import LOWEST_SCORE
from detectors.images import read_image
from detectors.paper.fuse import fused_network
from detectors.paper.model import PaperModel
from detectors.runtimes.torch_runtime import TorchDetector

MAX_BOXES = 300
_PRECISIONS = {torch.float32: "f32", torch.bfloat16: "bf16", torch.float16: "f16"}


def predict(
    model: PaperModel, samples: Sequence[Sample], device: torch.device, dtype: torch.dtype
) -> list[sv.Detections]:
    detector = TorchDetector(fused_network(model), str(device), LOWEST_SCORE, _PRECISIONS[dtype])
    images = (read_image(sample.path) for sample in samples)
    found: list[sv.Detections] = []
    while batch := list(itertools.islice(images, detector.batch_size)):
        found += [detections[:MAX_BOXES] for detections in detector.detect(batch)]  # type: ignore[misc]
    return found
