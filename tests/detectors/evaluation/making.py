from pathlib import Path

import numpy as np
import supervision as sv

from detectors.datasets import Sample

A, B, C = [0, 0, 100, 100], [200, 0, 300, 100], [400, 0, 500, 100]


def truth(*rows, ignored=(), crowd=()):
    """Rows of (box, class id); `ignored` and `crowd` hold row numbers."""
    numbers = np.arange(len(rows))
    boxes = np.array([box for box, _ in rows], np.float32).reshape(-1, 4)
    class_ids = np.array([class_id for _, class_id in rows], np.int64)
    return Sample(
        Path("a.jpg"),
        640,
        480,
        boxes,
        class_ids,
        np.isin(numbers, [*ignored, *crowd]),
        np.isin(numbers, crowd),
    )


def found(*rows):
    """Rows of (box, class id, score)."""
    table = np.array([[*box, class_id, score] for box, class_id, score in rows], float).reshape(-1, 6)
    return sv.Detections(table[:, :4], class_id=table[:, 4].astype(int), confidence=table[:, 5])
