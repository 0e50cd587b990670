"""An 8-bit copy of a converted model, kept only if it still gives the original's answers.

Calibration uses varied views of the sample photographs that come with Ultralytics, never the user's
footage, so that results do not depend on which file happened to be run first.
"""

import importlib.util
import logging
import os
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from detectors.network import ModelInfo
from detectors.runtimes.openvino_import import openvino_core

_YOLO_SIZE = 640, 384
_LEAST_CANDIDATES = 200
"""A model that finds less in the samples was trained for other scenes, and cannot be checked on them."""
_MOST_SCORE_ERROR = 0.05
_MOST_BOX_ERROR = 0.02


def quantised(graph_path: Path, info: ModelInfo) -> Any | None:
    core = openvino_core()
    size = info.padded_size(*info.picture_size(16, 9)) if info.int8 == "transformer" else _YOLO_SIZE
    checks = _views(8, size, seed=1)

    def candidates(graph: Any) -> list[np.ndarray]:
        compiled = core.compile_model(graph, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
        return [compiled(view)[0][0] for view in checks]

    exact = candidates(graph_path)
    if sum(np.count_nonzero(rows[:, 4] > info.confidence) for rows in exact) < _LEAST_CANDIDATES:
        return None
    graph = _quantise(core.read_model(graph_path), info, _views(16, size, seed=0))
    fixed = graph.clone()
    fixed.reshape([1, 3, *size[::-1]])  # Dynamic 8-bit graphs can crash the CPU plugin.
    rounded = candidates(fixed)
    if info.int8 == "transformer":  # Its candidates come in the order of their scores.
        exact, rounded = (
            [*exact, *map(nearest, rounded, exact)],
            [*map(nearest, exact, rounded), *rounded],
        )
    return graph if agrees(np.concatenate(exact), np.concatenate(rounded), info.confidence) else None


def nearest(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each row, the one of `others` that has its class and the most similar box."""
    distances = np.abs(rows[:, None, :4] - others[:, :4]).sum(axis=2)
    return others[np.where(rows[:, 5:] == others[:, 5], distances, np.inf).argmin(axis=1)]


def agrees(exact: np.ndarray, rounded: np.ndarray, confidence: float) -> bool:
    """Compares two (N, 6) tables of the same candidates, wherever either is confident."""
    confident = np.maximum(exact[:, 4], rounded[:, 4]) > confidence
    exact, rounded = exact[confident], rounded[confident]
    sizes = np.tile(np.maximum(exact[:, 2:4] - exact[:, :2], 1), 2)
    box_error = (np.abs(exact[:, :4] - rounded[:, :4]) / sizes).mean()
    return bool(
        np.abs(exact[:, 4] - rounded[:, 4]).mean() < _MOST_SCORE_ERROR and box_error < _MOST_BOX_ERROR
    )


def _quantise(graph: Any, info: ModelInfo, views: list[np.ndarray]) -> Any:
    os.environ["NNCF_CI"] = "1"  # Turns its telemetry off.
    import nncf

    nncf.set_log_level(logging.ERROR)
    if info.int8 == "transformer":
        # Only the blocks' linear layers, which take two thirds of the time.
        others = [
            node.get_friendly_name()
            for node in graph.get_ops()
            if not (node.get_type_name() == "MatMul" and ".blocks." in node.get_friendly_name())
        ]
        settings: dict[str, Any] = {
            "model_type": nncf.ModelType.TRANSFORMER,
            "ignored_scope": nncf.Scope(names=others, validate=False),
            "advanced_parameters": nncf.AdvancedQuantizationParameters(disable_bias_correction=True),
        }
    else:
        # The head's own operations decode boxes, which needs full precision. Its convolutions lie deeper.
        settings = {"ignored_scope": nncf.Scope(patterns=[r".*\.head/.*"])}
    preset = nncf.QuantizationPreset.MIXED
    return nncf.quantize(graph, nncf.Dataset(views), preset=preset, subset_size=len(views), **settings)


def _views(count: int, size: tuple[int, int], seed: int) -> list[np.ndarray]:
    """Network inputs: grids of crops, for near and distant objects, in bright, dim and hazy light."""
    spec = importlib.util.find_spec("ultralytics")
    assert spec is not None and spec.origin is not None
    photos = [
        np.asarray(cv2.imread(str(path))) for path in sorted(Path(spec.origin).parent.glob("assets/*.jpg"))
    ]
    random = np.random.default_rng(seed)

    def tile(across: int) -> np.ndarray:
        photo = photos[random.integers(len(photos))]
        width = int(photo.shape[1] * random.uniform(0.5, 1))
        height = min(photo.shape[0], int(width * random.uniform(0.6, 0.9)))
        x, y = random.integers(photo.shape[1] - width + 1), random.integers(photo.shape[0] - height + 1)
        side = size[0] // across, size[1] // across
        crop = cv2.resize(photo[y : y + height, x : x + width], side, interpolation=cv2.INTER_AREA) / 255
        contrast = random.uniform(0.4, 1.3)
        return crop * contrast * random.uniform(0.85, 1.1, 3) + random.uniform(0, max(0, 0.9 - contrast))

    grids = [1 + index % 4 for index in range(count)]
    pictures = [np.vstack([np.hstack([tile(n) for _ in range(n)]) for _ in range(n)]) for n in grids]
    return [cv2.dnn.blobFromImage(p.clip(0, 1).astype(np.float32), 1.0, size, swapRB=True) for p in pictures]
