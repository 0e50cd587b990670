"""Pairing rows with columns."""

import lap
import numpy as np


def best_pairs(gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns, each used once, with the greatest total gain. Gains of zero are left unpaired."""
    chosen = lap.lapjv(-gains, extend_cost=True, return_cost=False)[0]
    rows = np.flatnonzero(chosen >= 0)
    rows = rows[gains[rows, chosen[rows]] > 0]
    return rows, chosen[rows]
