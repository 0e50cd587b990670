"""Everything but the weights that defines one model."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from detectors.network import ModelInfo
from detectors.paper.catalogue import find_architecture
from detectors.paper.switches import RcnnSwitches, SiteSwitches, Switches, Yolov4Switches

Anchors = tuple[tuple[tuple[float, float], ...], ...]
"""For each level from fine to coarse, the (width, height) of its anchors in input pixels."""


def as_anchors(shapes: Iterable[Iterable[Sequence[float]]]) -> Anchors:
    return tuple(tuple((round(float(w), 2), round(float(h), 2)) for w, h in level) for level in shapes)


@dataclass(frozen=True)
class Blueprint:
    architecture: str
    switches: Switches
    class_names: tuple[str, ...]
    size: int
    """The input's long side, or for an R-CNN its short side, as in the papers."""
    anchors: Anchors | None = None
    """None stands for the published anchors."""

    @classmethod
    def published(cls, name: str) -> Blueprint:
        """The architecture as its paper describes it, with numbers for class names."""
        found = find_architecture(name)
        return cls(name, found.switches, tuple(map(str, range(found.class_count))), found.size)

    @property
    def info(self) -> ModelInfo:
        if isinstance(self.switches, RcnnSwitches):
            long_side = round(self.size * 1333 / 800)
            return ModelInfo(self.class_names, long_side, short_side=self.size, nms_iou=0.5, confidence=0.8)
        if isinstance(self.switches, SiteSwitches):
            stride = self.switches.stride
            return ModelInfo(
                self.class_names,
                self.size,
                stride,
                nms_iou=0.5,
                confidence=0.48,
                resizable=True,
                closeups=True,
                least_interval_s=0.5,
                int8="transformer",
            )
        nms_iou = 0.4 if isinstance(self.switches, Yolov4Switches) else 0.45
        return ModelInfo(self.class_names, self.size, self.switches.stride, nms_iou=nms_iou, resizable=True)
