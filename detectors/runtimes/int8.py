"""An 8-bit copy of a converted YOLO model, kept only if it still gives the original's answers.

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

from detectors.runtimes.openvino_import import openvino_core

_WIDTH, _HEIGHT = 640, 384
_LEAST_CANDIDATES = 200
"""A model that finds less in the samples was trained for other scenes, and cannot be checked on them."""
_MOST_SCORE_ERROR = 0.05
_MOST_BOX_ERROR = 0.02


def quantised(graph_path: Path, confidence: float) -> Any | None:
    core = openvino_core()
    checks = _views(8, seed=1)

    def candidates(graph: Any) -> np.ndarray:
        compiled = core.compile_model(graph, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
        return np.concatenate([compiled(view)[0][0] for view in checks])

    exact = candidates(graph_path)
    if np.count_nonzero(exact[:, 4] > confidence) < _LEAST_CANDIDATES:
        return None
    graph = _quantise(core.read_model(graph_path))
    fixed = graph.clone()
    fixed.reshape([1, 3, _HEIGHT, _WIDTH])  # Dynamic 8-bit graphs can crash the CPU plugin.
    return graph if agrees(exact, candidates(fixed), confidence) else None


def agrees(exact: np.ndarray, rounded: np.ndarray, confidence: float) -> bool:
    """Compares two (N, 6) tables of the same candidates, wherever either is confident."""
    confident = np.maximum(exact[:, 4], rounded[:, 4]) > confidence
    exact, rounded = exact[confident], rounded[confident]
    sizes = np.tile(np.maximum(exact[:, 2:4] - exact[:, :2], 1), 2)
    box_error = (np.abs(exact[:, :4] - rounded[:, :4]) / sizes).mean()
    return bool(
        np.abs(exact[:, 4] - rounded[:, 4]).mean() < _MOST_SCORE_ERROR and box_error < _MOST_BOX_ERROR
    )


def _quantise(graph: Any) -> Any:
    os.environ["NNCF_CI"] = "1"  # Turns its telemetry off.
    import nncf

    nncf.set_log_level(logging.ERROR)
    views = _views(16, seed=0)
    # The head's own operations decode boxes, which needs full precision. Its convolutions lie deeper.
    decoding = nncf.Scope(patterns=[r".*\.head/.*"])
    return nncf.quantize(
        graph,
        nncf.Dataset(views),
        preset=nncf.QuantizationPreset.MIXED,
        subset_size=len(views),
        ignored_scope=decoding,
    )


def _views(count: int, seed: int) -> list[np.ndarray]:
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
        size = _WIDTH // across, _HEIGHT // across
        crop = cv2.resize(photo[y : y + height, x : x + width], size, interpolation=cv2.INTER_AREA) / 255
        contrast = random.uniform(0.4, 1.3)
        return crop * contrast * random.uniform(0.85, 1.1, 3) + random.uniform(0, max(0, 0.9 - contrast))

    grids = [1 + index % 4 for index in range(count)]
    pictures = [np.vstack([np.hstack([tile(n) for _ in range(n)]) for _ in range(n)]) for n in grids]
    return [
        cv2.dnn.blobFromImage(p.clip(0, 1).astype(np.float32), 1.0, (_WIDTH, _HEIGHT), swapRB=True)
        for p in pictures
    ]
