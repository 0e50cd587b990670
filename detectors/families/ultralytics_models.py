"""Ultralytics detection models, with NMS heads (YOLOv8, YOLO11) or end-to-end heads (YOLOv10, YOLO26)."""

from pathlib import Path
from typing import Any
from unittest import mock

import torch
from torch import Tensor, nn

from detectors.errors import DetectorError
from detectors.families.ultralytics_import import import_ultralytics
from detectors.network import ModelInfo, Network


class _CandidateHead(nn.Module):
    """Stands in for Ultralytics' head: the same convolutions, decoded in full precision at any input size."""

    def __init__(self, head: Any) -> None:
        super().__init__()
        self.f = head.f
        self.box_branches = head.one2one_cv2 if head.end2end else head.cv2
        self.class_branches = head.one2one_cv3 if head.end2end else head.cv3
        self.strides: list[float] = head.stride.tolist()
        self.bins: int = head.reg_max

    def forward(self, levels: list[Tensor]) -> Tensor:
        return torch.cat([self._decode(index, features) for index, features in enumerate(levels)], dim=1)

    def _decode(self, level: int, features: Tensor) -> Tensor:
        logits, classes = self.class_branches[level](features).float().max(dim=1, keepdim=True)
        sides = self.box_branches[level](features).float()  # (B, 4 * bins, H, W)
        batch, _, height, width = sides.shape
        device = sides.device
        if self.bins > 1:  # Each side's distance is the mean of a distribution over bins.
            shares = sides.reshape(batch, 4, self.bins, height, width).softmax(dim=2)
            sides = (shares * torch.arange(self.bins, device=device).float().reshape(-1, 1, 1)).sum(dim=2)
        x = torch.arange(width, device=device).float().reshape(1, 1, 1, -1) + 0.5
        y = torch.arange(height, device=device).float().reshape(1, 1, -1, 1) + 0.5
        left, top, right, bottom = sides.split(1, dim=1)
        boxes = torch.cat([x - left, y - top, x + right, y + bottom], dim=1) * self.strides[level]
        return torch.cat([boxes, logits.sigmoid(), classes.float()], dim=1).flatten(2).transpose(1, 2)


class _Layers(nn.Module):
    """Runs Ultralytics layers, each of which names the earlier outputs that it reads."""

    def __init__(self, layers: Any) -> None:
        super().__init__()
        self.body = layers[:-1]
        self.head = _CandidateHead(layers[-1])

    def forward(self, images: Tensor) -> Tensor:
        outputs = [images]
        for layer in [*self.body, self.head]:
            places = [layer.f] if isinstance(layer.f, int) else layer.f
            inputs = [outputs[place if place < 0 else place + 1] for place in places]
            outputs.append(layer(inputs[0] if isinstance(layer.f, int) else inputs))
        return outputs[-1]


def load_network(path: Path) -> Network:
    ultralytics = import_ultralytics()
    try:
        # Its look-up drops apostrophes from the path, renames yolov5s.pt, and then tries to download that.
        with mock.patch.object(ultralytics.utils.downloads, "attempt_download_asset", str):
            model: Any = ultralytics.nn.tasks.load_checkpoint(path.absolute())[0]
        head = model.model[-1]
    except Exception as error:  # A pickle can fail in any way.
        raise DetectorError(
            f"{path} is damaged, or holds more than a standard Ultralytics model. Download or export it "
            "again; for custom layers in a file that you trust, set ULTRALYTICS_SAFE_LOAD=0."
        ) from error
    if type(head).__name__ not in ("Detect", "v10Detect"):
        raise DetectorError(
            f"{path} has a {type(head).__name__} head. Give a YOLO detection model, such as yolo11n."
        )

    model = model.fuse(verbose=False)
    size = model.args.get("imgsz") or 640
    info = ModelInfo(
        class_names=tuple(str(model.names[index]) for index in range(len(model.names))),
        size=max(size) if isinstance(size, list | tuple) else size,
        stride=max(32, int(model.stride.max())),
        nms_iou=None if head.end2end else 0.7,
        resizable=True,
        int8="convolutions",
    )
    return Network(info, _Layers(model.model).eval().requires_grad_(False))
