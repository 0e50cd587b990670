"""The first stage: a region proposal network (arXiv:1506.01497), with CBAM in AT-FFRCNN."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torchvision.models.detection._utils import Matcher
from torchvision.ops import nms

from detectors.paper.blueprint import Anchors
from detectors.paper.geometry import anchor_grid, corners, sides
from detectors.paper.layers.cbam import Cbam
from detectors.paper.rcnn.backbone import Backbone
from detectors.paper.rcnn.deltas import DeltaCoder, clip
from detectors.paper.rcnn.sampling import sample_references
from detectors.paper.switches import RcnnSwitches
from detectors.paper.targets import Targets


class AnchorScores(NamedTuple):
    """With all levels in one list, ordered by level, row, column and anchor."""

    logits: Tensor
    """(B, N)"""
    deltas: Tensor
    """(B, N, 4)"""
    anchors: Tensor
    """(N, 4)"""
    level_sizes: list[int]


class Proposer(nn.Module):
    def __init__(self, backbone: Backbone, switches: RcnnSwitches, anchors: Anchors, count: int) -> None:
        super().__init__()
        channels = backbone.channels
        self.anchors = anchors
        self.strides = (*backbone.strides, 64)[: len(anchors)]
        self.count = count
        self.nms_iou = switches.proposal_nms
        self.coder = DeltaCoder(switches.box_loss)
        self.matcher = Matcher(0.7, 0.3, allow_low_quality_matches=True)
        self.conv = nn.Conv2d(channels, channels, 3, padding=1)
        self.attend = Cbam(channels) if switches.rpn_cbam else nn.Identity()
        self.objectness = nn.Conv2d(channels, len(anchors[0]), 1)
        self.deltas = nn.Conv2d(channels, 4 * len(anchors[0]), 1)
        for layer in (self.conv, self.objectness, self.deltas):
            nn.init.normal_(layer.weight, std=0.01)
            layer.bias = nn.Parameter(torch.zeros(layer.out_channels))

    def predict(self, features: list[Tensor]) -> AnchorScores:
        if len(self.strides) > len(features):
            features = [*features, features[-1][:, :, ::2, ::2]]
        logits, deltas, anchors, level_sizes = [], [], [], []
        for x, stride, shapes in zip(features, self.strides, self.anchors, strict=True):
            rows, columns = int(x.shape[2]), int(x.shape[3])
            hidden = self.attend(self.conv(x).relu())
            logits.append(self.objectness(hidden).permute(0, 2, 3, 1).flatten(1))
            deltas.append(self.deltas(hidden).permute(0, 2, 3, 1).reshape(x.shape[0], -1, 4))
            grid = anchor_grid((rows, columns), stride, torch.tensor(shapes, device=x.device))
            anchors.append(corners(grid[:, :2] * stride, grid[:, 3:]))
            level_sizes.append(rows * columns * len(shapes))
        return AnchorScores(
            torch.cat(logits, 1).float(), torch.cat(deltas, 1), torch.cat(anchors), level_sizes
        )

    def propose(self, scores: AnchorScores, image: int, height: int, width: int) -> tuple[Tensor, Tensor]:
        """A fixed number of (R, 4) boxes, best first, and which of them are real rather than filling."""
        count = 2 * self.count if self.training else self.count
        all_boxes, all_ranks, start = [], [], 0
        for size in scores.level_sizes:
            logits, index = scores.logits[image, start : start + size].detach().topk(min(count, size))
            index, start = index + start, start + size
            boxes = self.coder.decode(scores.deltas[image].detach()[index], scores.anchors[index])
            boxes = clip(boxes, height, width)
            # Marking the survivors, where torchvision selects them, keeps every shape fixed for tracing.
            # Ranks stand in for scores: OpenVINO's NMS drops negative ones.
            order = torch.arange(min(count, size), 0, -1, device=boxes.device).float()
            kept = nms(boxes, order, self.nms_iou)
            survives = torch.zeros_like(logits).scatter(0, kept, order[kept]) > 0
            all_boxes.append(boxes)
            all_ranks.append(torch.where(survives & (sides(boxes).amin(dim=1) > 1e-3), logits, -1e4))
        available = sum(min(count, size) for size in scores.level_sizes)
        ranks, index = torch.cat(all_ranks).topk(min(count, available))
        return torch.cat(all_boxes)[index], ranks > -9e3

    def losses(self, scores: AnchorScores, targets: Targets) -> dict[str, Tensor]:
        objectness, box, total = [], [], 0
        for image, (logits, deltas) in enumerate(zip(scores.logits, scores.deltas, strict=True)):
            index, true_boxes, labels = sample_references(
                scores.anchors, targets, image, self.matcher, 256, 0.5
            )
            positives = index[: len(true_boxes)]
            objectness.append(
                binary_cross_entropy_with_logits(logits[index], (labels > 0).float(), reduction="sum")
            )
            box.append(self.coder.loss(deltas[positives], scores.anchors[positives], true_boxes))
            total += len(index)
        return {
            "objectness": torch.stack(objectness).sum() / max(total, 1),
            "proposal_box": torch.stack(box).sum() / max(total, 1),
        }
