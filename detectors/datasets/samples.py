"""A checked data set, the same whichever format it came from."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np


@dataclass(frozen=True, eq=False)
class Sample:
    """One picture and its boxes. Sizes and boxes are in pixels of the upright picture."""

    path: Path
    width: int
    height: int
    boxes: np.ndarray
    """(N, 4) float32: x1, y1, x2, y2."""
    class_ids: np.ndarray
    """(N,) int64."""
    ignored: np.ndarray
    """(N,) bool: crowds and difficult objects, which are neither to be found nor wrong to find."""
    crowd: np.ndarray | None = None
    """(N,) bool: the ignored boxes that are regions, and so excuse any detection inside them."""
    areas: np.ndarray | None = None
    """(N,) float: the area that sorts each object into small, medium or large. By default its box's."""
    coco_id: int | str | None = None


@dataclass(frozen=True)
class Dataset:
    """Pictures that belong to no named split are in `train`."""

    class_names: tuple[str, ...]
    train: list[Sample]
    val: list[Sample]
    test: list[Sample] = field(default_factory=list)
    format: str = ""
    coco_categories: dict[int | str, str] = field(default_factory=dict)
    """The name of each category id, for reading COCO result files."""
    model_labelled: bool = False
