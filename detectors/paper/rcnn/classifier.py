"""The second stage: names each proposal and refines its box, with AT-FC in AT-FFRCNN."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torchvision.models.detection._utils import Matcher
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor

from detectors.paper.layers.at_fc import ProposalAttention
from detectors.paper.rcnn.backbone import Backbone
from detectors.paper.rcnn.deltas import DeltaCoder
from detectors.paper.rcnn.pooling import POOLED_SIDE, pool_regions
from detectors.paper.rcnn.sampling import sample_references
from detectors.paper.switches import RcnnSwitches
from detectors.paper.targets import Targets

CLASSES_PER_PROPOSAL = 3

Proposals = Sequence[tuple[Tensor, Tensor]]
"""For each image, (R, 4) boxes and which of them the first stage really proposed."""


class Classifier(nn.Module):
    def __init__(self, backbone: Backbone, switches: RcnnSwitches, class_count: int, samples: int) -> None:
        super().__init__()
        width = 4096 if switches.backbone == "vgg16" else 1024
        self.strides = backbone.strides
        self.class_count = class_count
        self.samples = samples
        self.coder = DeltaCoder(switches.box_loss, shift_weight=10, growth_weight=5)
        self.matcher = Matcher(0.5, 0.5)
        self.first = nn.Linear(backbone.channels * POOLED_SIDE**2, width)
        self.attend = ProposalAttention(width, switches.atfc_iou) if switches.atfc else None
        self.second = nn.Linear(width, width)
        self.predictor = FastRCNNPredictor(width, class_count + 1)

    def forward(self, features: list[Tensor], proposals: Proposals) -> tuple[Tensor, Tensor]:
        """Class logits (R, K + 1) and deltas (R, K + 1, 4) for all images' proposals, background first."""
        pooled = pool_regions(features, self.strides, [boxes for boxes, _ in proposals])
        x = self.first(pooled.flatten(1)).relu()
        if self.attend is not None:
            parts = x.split([int(boxes.shape[0]) for boxes, _ in proposals])
            x = torch.cat([self.attend(part, *own) for part, own in zip(parts, proposals, strict=True)])
        logits, deltas = self.predictor(self.second(x).relu())
        return logits.float(), deltas.unflatten(1, (self.class_count + 1, 4))

    def detect(self, features: list[Tensor], proposals: Proposals) -> tuple[Tensor, Tensor, Tensor]:
        """Boxes (R, k, 4), scores and class ids (R, k) for the k likeliest classes of each proposal."""
        logits, deltas = self(features, proposals)
        references, real = map(torch.cat, zip(*proposals, strict=True))
        scores, class_ids = logits.softmax(dim=1)[:, 1:].topk(min(CLASSES_PER_PROPOSAL, self.class_count))
        chosen = deltas[:, 1:].gather(1, class_ids[..., None].expand(-1, -1, 4))
        return self.coder.decode(chosen, references[:, None]), scores * real[:, None].float(), class_ids

    def losses(self, features: list[Tensor], proposals: Proposals, targets: Targets) -> dict[str, Tensor]:
        chosen, samples = [], []
        for image, (boxes, real) in enumerate(proposals):
            proposed = boxes[real]
            references = torch.cat([proposed, targets.objects(image).boxes])
            sample = sample_references(references, targets, image, self.matcher, self.samples, 0.25)
            # True boxes join the proposals, but as AT-FC neighbours they would give the answer away.
            chosen.append((references[sample.rows], sample.rows < len(proposed)))
            samples.append(sample)
        logits, deltas = self(features, chosen)
        _, true_boxes, labels = map(torch.cat, zip(*samples, strict=True))
        positive = labels > 0
        references = torch.cat([boxes for boxes, _ in chosen])[positive]
        total = max(len(labels), 1)
        return {
            "class": cross_entropy(logits, labels, reduction="sum") / total,
            "box": self.coder.loss(deltas[positive, labels[positive]], references, true_boxes) / total,
        }
