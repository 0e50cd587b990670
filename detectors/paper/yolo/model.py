"""A YOLO of any of the four families."""

from __future__ import annotations

from torch import Tensor

from detectors.paper.blueprint import Blueprint
from detectors.paper.model import PaperModel
from detectors.paper.switches import (
    YoloSwitches,
    Yolov3Switches,
    Yolov4Switches,
    Yolov5Switches,
    Yolov7Switches,
)
from detectors.paper.targets import Targets
from detectors.paper.yolo.body import Body
from detectors.paper.yolo.head import AnchorHead
from detectors.paper.yolo.loss import Weighting, YoloLoss
from detectors.paper.yolo.v3 import Yolov3Body
from detectors.paper.yolo.v4_tiny import Yolov4TinyBody
from detectors.paper.yolo.v5 import Yolov5Body
from detectors.paper.yolo.v7_tiny import Yolov7TinyBody

BODIES: dict[type[YoloSwitches], type[Body]] = {
    Yolov3Switches: Yolov3Body,
    Yolov4Switches: Yolov4TinyBody,
    Yolov5Switches: Yolov5Body,
    Yolov7Switches: Yolov7TinyBody,
}


class Yolo(PaperModel):
    class_layers = ("head.",)

    def __init__(self, blueprint: Blueprint, switches: YoloSwitches) -> None:
        super().__init__(blueprint)
        class_count, size = len(blueprint.class_names), blueprint.size
        is_v4 = isinstance(switches, Yolov4Switches)
        self.body = BODIES[type(switches)](switches)
        self.head = AnchorHead(
            self.body,
            self.anchors,
            class_count,
            size,
            exponential=is_v4,
            implicit=isinstance(switches, Yolov7Switches),
        )
        levels = len(self.body.strides)
        weighting = (
            Weighting.yolov4(class_count, size) if is_v4 else Weighting.yolov5(levels, class_count, size)
        )
        self.loss = YoloLoss(switches, weighting)

    def candidates(self, images: Tensor) -> Tensor:
        return self.head(self.body(images)).candidates()

    def losses(self, images: Tensor, targets: Targets) -> dict[str, Tensor]:
        return self.loss(self.head(self.body(images)), targets)
