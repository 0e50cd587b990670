"""What the pipeline asks of a detector."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    import numpy as np
    import supervision as sv


class Detector(Protocol):
    """Finds objects in pictures."""

    @property
    def class_names(self) -> Sequence[str]:
        """The name of each `class_id`."""

    def detect(self, images: Sequence[np.ndarray]) -> list[sv.Detections]:
        """One result per BGR uint8 image, with boxes in that image's pixels, confidences and class ids."""
