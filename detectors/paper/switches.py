"""The ablation switches of each family. The defaults give the baseline."""

from __future__ import annotations

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, model_validator

BoxLossName = Literal["iou", "giou", "ciou", "wiou1", "wiou2", "wiou3"]
AssignerName = Literal["ratio", "simota", "best"]
Overlap = Annotated[float, Field(gt=0, le=1)]


class Switches(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @property
    def stride(self) -> int:
        """Input sides must be a multiple of this."""
        return 32


class YoloSwitches(Switches):
    box_loss: BoxLossName = "ciou"
    focal: bool = False
    assigner: AssignerName = "ratio"


class Yolov3Switches(YoloSwitches):
    box_loss: BoxLossName = "iou"
    down: Literal["conv", "paconv", "se"] = "conv"
    p6: bool = False

    @property
    def stride(self) -> int:
        return 64 if self.p6 else 32


class Yolov4Switches(YoloSwitches):
    assigner: AssignerName = "best"
    block: Literal["csp", "eca"] = "csp"
    block_attn: Literal["eca", "se", "cbam"] = "eca"
    spp: Literal["none", "max", "dc"] = "none"
    dilations: Annotated[tuple[PositiveInt, ...], Field(min_length=1)] = (2, 3, 4)
    csatt: bool = False
    pan: bool = False


class Yolov5Switches(YoloSwitches):
    mca: bool = False
    mca_attn: Literal["none", "se", "cbam", "ca"] = "ca"


class Yolov7Switches(YoloSwitches):
    assigner: AssignerName = "simota"
    simam: bool = False
    simam_lambda: PositiveFloat = 1e-4


class SiteSwitches(Switches):
    adapted_blocks: Annotated[int, Field(ge=0, le=12)] = 6
    """How many of the backbone's last blocks have adapters."""
    rank: Annotated[int, Field(ge=1, le=384)] = 16

    @property
    def stride(self) -> int:
        return 28  # Whole patches, also at half size.


class RcnnSwitches(Switches):
    backbone: Literal["resnet50", "vgg16"] = "resnet50"
    backbone_weights: Literal["imagenet", "coco"] = "imagenet"
    """What a pretrained ResNet-50 starts from: timm's classifier, or DETR's backbone."""
    neck: Literal["none", "fpn", "pfpn"] = "fpn"
    anchor_ratios: Literal["kmeans"] | tuple[PositiveFloat, ...] = (0.5, 1.0, 2.0)
    """Heights over widths, or `kmeans` to fit three to the training boxes."""
    box_loss: Literal["smooth_l1", "giou"] = "smooth_l1"
    rpn_cbam: bool = False
    atfc: bool = False
    atfc_iou: Overlap = 0.7
    rpn_nms: Overlap | None = None
    proposals: PositiveInt | None = None
    """Regions that reach the second stage at test time. By default 1,000 at size 800, and in proportion."""
    samples: PositiveInt | None = None
    """Regions of each picture that the second stage learns from. By default 512 at size 800, likewise."""

    @property
    def proposal_nms(self) -> float:
        # The usual 0.7 would remove the very neighbours that AT-FC mixes.
        return self.rpn_nms or (0.85 if self.atfc else 0.7)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.backbone == "vgg16" and self.neck != "none":
            raise ValueError("backbone=vgg16 has no pyramid, so it needs neck=none")
        if not self.anchor_ratios:
            raise ValueError("anchor_ratios needs at least one ratio")
        return self
