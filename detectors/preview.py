"""A sheet of pictures with their boxes, for a person to look over."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import supervision as sv

from detectors.images import read_image

_COLUMNS, _ROWS = 3, 4
_TILE_WIDTH, _TILE_HEIGHT = 640, 400
_CAPTIONED_FROM_PX = 24
"""Captions on distant objects would hide them. Their colour tells the class."""


class Shown(NamedTuple):
    picture: Path
    boxes: np.ndarray
    """(N, 4) corners, in the picture's pixels."""
    class_ids: np.ndarray
    captions: Sequence[str]
    true_boxes: np.ndarray | None = None
    """Drawn thin and white."""


def places_shown(count: int) -> list[int]:
    """As many of `count` pictures as fill a sheet, evenly spread."""
    return np.unique(np.linspace(0, count - 1, _COLUMNS * _ROWS).round().astype(int)).tolist()


def save_preview(path: Path, pictures: Sequence[Shown]) -> None:
    rows, columns = -(-len(pictures) // _COLUMNS), min(len(pictures), _COLUMNS)
    sheet = np.full((rows * _TILE_HEIGHT, columns * _TILE_WIDTH, 3), 32, np.uint8)
    for place, tile in enumerate(map(_tile, pictures)):
        top, left = place // _COLUMNS * _TILE_HEIGHT, place % _COLUMNS * _TILE_WIDTH
        sheet[top : top + tile.shape[0], left : left + tile.shape[1]] = tile
    path.write_bytes(cv2.imencode(".jpg", sheet)[1].tobytes())


def _tile(shown: Shown) -> np.ndarray:
    image = read_image(shown.picture)
    height, width = image.shape[:2]
    scale = min((_TILE_WIDTH - 4) / width, (_TILE_HEIGHT - 4) / height)
    size = max(1, int(width * scale)), max(1, int(height * scale))
    tile: Any = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    boxes = shown.boxes * scale
    sv.BoxAnnotator(thickness=2).annotate(tile, sv.Detections(boxes, class_id=shown.class_ids))
    if shown.true_boxes is not None:
        white = sv.BoxAnnotator(sv.Color.WHITE, thickness=1, color_lookup=sv.ColorLookup.INDEX)
        white.annotate(tile, sv.Detections(shown.true_boxes * scale))
    near = boxes[:, 2] - boxes[:, 0] >= _CAPTIONED_FROM_PX
    captioned = sv.Detections(boxes[near], class_id=shown.class_ids[near])
    captions = list(compress(shown.captions, near))
    return sv.LabelAnnotator(text_scale=0.35, text_padding=1).annotate(tile, captioned, captions)
