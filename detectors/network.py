"""The one form that every model family is loaded into, so that each runtime is written once."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from torch import nn


@dataclass(frozen=True)
class ModelInfo:
    """What a runtime must know about a network. Plain data, stored beside a converted model."""

    class_names: tuple[str, ...]
    size: int
    """The long side of the input, in pixels."""
    stride: int = 32
    """Input sides are padded to a multiple of this."""
    fit: Literal["pad", "square"] = "pad"
    """`square` scales to `size` both ways, where `pad` keeps the picture's proportions."""
    short_side: int | None = None
    """An upper limit on the input's short side."""
    nms_iou: float | None = 0.7
    """The per-class NMS threshold, or None where the network's boxes are final."""
    confidence: float = 0.25
    """The score from which this family's boxes are usually right."""
    resizable: bool = False
    """Whether one trace of the module holds for every input size."""
    closeups: bool = False
    """Whether distant people are looked for in enlarged patches, since the input is too coarse for them."""
    least_interval_s: float = 0.0
    """The shortest time between detections that is worth their cost, for a model of slow things."""
    int8: Literal["convolutions", "transformer"] | None = None
    """The part that may be tried in 8 bits."""

    def picture_size(self, width: int, height: int) -> tuple[int, int]:
        """The size that a picture is scaled to, before any padding."""
        if self.fit == "square":
            return self.size, self.size
        scale = self.size / max(width, height)
        if self.short_side:
            scale = min(scale, self.short_side / min(width, height))
        return max(1, round(width * scale)), max(1, round(height * scale))

    def padded_size(self, width: int, height: int) -> tuple[int, int]:
        """The network's input size for a picture that is already scaled."""
        return width + -width % self.stride, height + -height % self.stride


@dataclass(frozen=True)
class Network:
    """A model ready for inference.

    `module` is in eval mode, with BatchNorm fused, and can be traced at a fixed input size. It maps RGB
    images in 0 to 1, (B, 3, H, W), to a fixed number of candidates, (B, N, 6): x1, y1, x2, y2 in input
    pixels, score, class id. The runtime applies the score threshold and NMS.
    """

    info: ModelInfo
    module: nn.Module
