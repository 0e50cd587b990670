"""A zone as the site's rules use it."""

from collections.abc import Collection, Sequence

import numpy as np

from pipeline.rules.boxes import Box
from pipeline.rules.zones import has_left, stands_in


class Area:
    def __init__(self, name: str, points: Sequence[tuple[float, float]], classes: Collection[str]) -> None:
        self.name = name
        self.classes = frozenset(classes)
        self._outline = np.array(points, np.float32)

    def holds(self, box: Box, held: bool) -> bool:
        """One that is `held` already must go clearly outside to have left."""
        return not has_left(self._outline, box) if held else stands_in(self._outline, box)
