"""Synthetic fog, by the atmospheric scattering model. Imports no torch."""

from __future__ import annotations

import cv2
import numpy as np


def add_fog(
    image: np.ndarray,
    density: float,
    *,
    horizon: float = 0.4,
    airlight: float = 210.0,
    rng: np.random.Generator | None = None,
) -> np.ndarray:
    """A foggy copy of a uint8 picture of level ground.

    The result is `image * t + airlight * (1 - t)`, with `t = exp(-density * depth)`.
    Depth is 1 at the horizon (a share of the height, from the top) and above it, and falls to 0.2 at the
    bottom edge. A density of 3 leaves 5% of the contrast at the horizon. With `rng`, the fog is patchy.
    """
    height, width = image.shape[:2]
    below = np.clip((np.linspace(0, 1, height, dtype=np.float32) - horizon) / max(1 - horizon, 1e-6), 0, 1)
    depth = np.repeat(1 / (1 + 4 * below[:, None]), width, axis=1)
    if rng is not None:
        patches = rng.uniform(0.75, 1.25, (4, 4)).astype(np.float32)
        depth = depth * cv2.resize(patches, (width, height), interpolation=cv2.INTER_CUBIC)
    clear = np.exp(-density * depth).astype(np.float32)
    return cv2.blendLinear(image, np.full_like(image, round(airlight)), clear, 1 - clear)


def add_random_fog(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """From a light haze to a fog in which distant objects can just be made out."""
    return add_fog(
        image, rng.uniform(0.3, 2.2), horizon=rng.uniform(0.1, 0.6), airlight=rng.uniform(150, 240), rng=rng
    )
