"""Faster R-CNN with a feature pyramid (arXiv:1612.03144), and AT-FFRCNN."""

from __future__ import annotations

import torch
from torch import Tensor

from detectors.paper.blueprint import Blueprint
from detectors.paper.model import PaperModel
from detectors.paper.rcnn.backbone import Backbone
from detectors.paper.rcnn.classifier import Classifier, Proposals
from detectors.paper.rcnn.deltas import clip
from detectors.paper.rcnn.proposer import AnchorScores, Proposer
from detectors.paper.switches import RcnnSwitches
from detectors.paper.targets import Targets


class FasterRcnn(PaperModel):
    class_layers = ("classifier.predictor.",)
    output_layers = ("proposer.objectness.", "proposer.deltas.")

    def __init__(self, blueprint: Blueprint, switches: RcnnSwitches) -> None:
        super().__init__(blueprint)
        # A small input has fewer distinct regions, and at the full counts the second stage would be most
        # of its cost.
        share = min(blueprint.size / 800, 1.0)
        self.backbone = Backbone(switches)
        self.proposer = Proposer(
            self.backbone, switches, self.anchors, switches.proposals or round(1000 * share)
        )
        samples = switches.samples or round(512 * share)
        self.classifier = Classifier(self.backbone, switches, len(blueprint.class_names), samples)

    def candidates(self, images: Tensor) -> Tensor:
        features, _, proposals = self._first_stage(images)
        boxes, scores, class_ids = self.classifier.detect(features, proposals)
        boxes = clip(boxes, int(images.shape[2]), int(images.shape[3]))
        rows = torch.cat([boxes, scores[..., None], class_ids[..., None].float()], dim=2)
        return rows.view(len(proposals), -1, 6)

    def losses(self, images: Tensor, targets: Targets) -> dict[str, Tensor]:
        features, scores, proposals = self._first_stage(images)
        return self.proposer.losses(scores, targets) | self.classifier.losses(features, proposals, targets)

    def _first_stage(self, images: Tensor) -> tuple[list[Tensor], AnchorScores, Proposals]:
        count, _, height, width = map(int, images.shape)
        features = self.backbone(images)
        scores = self.proposer.predict(features)
        return (
            features,
            scores,
            [self.proposer.propose(scores, image, height, width) for image in range(count)],
        )
