"""HOTA, by trackeval, from MOTChallenge rows."""

from pathlib import Path

import numpy as np
import supervision as sv
from trackeval.metrics import HOTA


def read_rows(path: Path) -> np.ndarray:
    """The rows to be scored: frame, id, left, top, width, height."""
    rows = np.array([line.split(",")[:7] for line in path.read_text().split()], float).reshape(-1, 7)
    return rows[rows[:, 6] > 0, :6]


def hota(truth: np.ndarray, found: np.ndarray) -> float:
    """From 0 to 100."""
    frames = range(1, int(max(truth[:, 0].max(), found[:, 0].max(initial=0))) + 1)
    data: dict[str, object] = {}
    boxes = {}
    for name, rows in (("gt", truth), ("tracker", found)):
        ids, numbered = np.unique(rows[:, 1], return_inverse=True)
        corners = np.hstack([rows[:, 2:4], rows[:, 2:4] + rows[:, 4:6]])
        chosen = [np.flatnonzero(rows[:, 0] == frame) for frame in frames]
        boxes[name] = [corners[rows_of_frame] for rows_of_frame in chosen]
        data |= {f"num_{name}_ids": len(ids), f"num_{name}_dets": len(rows)}
        data[f"{name}_ids"] = [numbered[rows_of_frame] for rows_of_frame in chosen]
    data["similarity_scores"] = [sv.box_iou_batch(*pair) for pair in zip(*boxes.values(), strict=True)]
    return 100 * float(HOTA().eval_sequence(data)["HOTA"].mean())
