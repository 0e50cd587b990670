"""A sheet of validation pictures with the true boxes and the model's."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import supervision as sv

from detectors.datasets import Sample
from detectors.images import read_image
from detectors.network import ModelInfo

COLUMNS, ROWS = 4, 3
TILE_WIDTH, TILE_HEIGHT = 480, 360


def save_preview(
    path: Path, samples: Sequence[Sample], detections: Sequence[sv.Detections], info: ModelInfo
) -> None:
    """True boxes are thin and white. Predictions are coloured, from the score at which `run` shows them."""
    chosen = np.unique(np.linspace(0, len(samples) - 1, COLUMNS * ROWS).round().astype(int))
    rows = -(-len(chosen) // COLUMNS)
    sheet = np.full((rows * TILE_HEIGHT, min(len(chosen), COLUMNS) * TILE_WIDTH, 3), 32, np.uint8)
    for place, index in enumerate(chosen):
        tile = _tile(samples[index], detections[index], info)
        top, left = place // COLUMNS * TILE_HEIGHT, place % COLUMNS * TILE_WIDTH
        sheet[top : top + tile.shape[0], left : left + tile.shape[1]] = tile
    path.write_bytes(cv2.imencode(".jpg", sheet)[1].tobytes())


def _tile(sample: Sample, found: sv.Detections, info: ModelInfo) -> np.ndarray:
    scale = min((TILE_WIDTH - 4) / sample.width, (TILE_HEIGHT - 4) / sample.height)
    size = max(1, int(sample.width * scale)), max(1, int(sample.height * scale))
    tile: Any = cv2.resize(read_image(sample.path), size, interpolation=cv2.INTER_AREA)
    assert found.confidence is not None and found.class_id is not None
    sure = found.confidence >= info.confidence
    class_ids, scores = found.class_id[sure], found.confidence[sure]
    shown = sv.Detections(found.xyxy[sure] * scale, class_id=class_ids)
    truth = sv.Detections(sample.boxes * scale, class_id=sample.class_ids)
    sv.BoxAnnotator(thickness=2).annotate(tile, shown)
    sv.BoxAnnotator(sv.Color.WHITE, thickness=1).annotate(tile, truth)
    labels = [f"{info.class_names[i]} {score:.2f}" for i, score in zip(class_ids, scores, strict=True)]
    return sv.LabelAnnotator(text_scale=0.35, text_padding=2).annotate(tile, shown, labels)
