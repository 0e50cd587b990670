"""The R-CNN's parts against torchvision's, whose defaults they are meant to keep."""

from dataclasses import replace

import pytest
import torch
from torchvision.models.detection import FasterRCNN
from torchvision.models.detection._utils import BoxCoder, Matcher
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone
from torchvision.models.detection.image_list import ImageList
from torchvision.ops import MultiScaleRoIAlign

from detectors.paper.blueprint import Blueprint, as_anchors
from detectors.paper.build import build_model
from detectors.paper.rcnn.deltas import DeltaCoder
from detectors.paper.rcnn.pooling import pool_regions
from detectors.paper.rcnn.sampling import sample_references
from detectors.paper.targets import Targets

close = torch.testing.assert_close


def random_boxes(count, width, height):
    points = torch.rand(count, 2, 2).sort(dim=1).values * torch.tensor([width, height])
    return points.flatten(1)


def test_delta_coding():
    torch.manual_seed(0)
    references, boxes, deltas = random_boxes(50, 99, 99), random_boxes(50, 99, 99), 15 * torch.randn(50, 4)
    ours, theirs = DeltaCoder("smooth_l1", 10, 5), BoxCoder((10, 10, 5, 5))
    close(ours.encode(boxes, references), theirs.encode_single(boxes, references), atol=1e-3, rtol=1e-3)
    close(ours.decode(deltas, references), theirs.decode_single(deltas, references), atol=1e-3, rtol=1e-4)


def test_box_losses_by_hand():
    reference, true = torch.tensor([[0.0, 0, 10, 10]]), torch.tensor([[5.0, 0, 15, 10]])
    assert DeltaCoder("smooth_l1").loss(torch.zeros(1, 4), reference, true).item() == pytest.approx(
        0.5 - 1 / 18
    )
    assert DeltaCoder("giou").loss(torch.zeros(1, 4), reference, true).item() == pytest.approx(2 / 3)


def test_pooling_from_one_sheet_equals_pooling_by_level():
    torch.manual_seed(0)
    strides = (4, 8, 16, 32)
    features = [torch.randn(2, 3, 512 // stride, 640 // stride) for stride in strides]
    at_the_edges = torch.tensor([[0, 0, 640, 512], [600, 480, 640, 512], [440, 312, 640, 512.0]])
    boxes = [torch.cat([random_boxes(60, 630, 500), at_the_edges]) for _ in range(2)]
    pooler = MultiScaleRoIAlign(list("0123"), 7, 2)
    expected = pooler(dict(zip("0123", features, strict=True)), boxes, [(512, 640)] * 2)
    close(pool_regions(features, strides, boxes), expected, atol=1e-3, rtol=1e-3)


def test_sampling_skips_ignored_regions_and_other_images():
    references = torch.tensor([[0, 0, 10, 10], [20, 20, 30, 30], [40, 40, 50, 50], [1, 0, 11, 10.0]])
    truth = Targets(
        references[:3], torch.tensor([4, 0, 0]), torch.tensor([0, 0, 1]), torch.tensor([False, True, False])
    )
    sample = sample_references(references, truth, 0, Matcher(0.5, 0.5), 16, 0.25)
    assert (sample.rows.tolist(), sample.labels.tolist()) == ([0, 3, 2], [5, 5, 0])


def test_the_baseline_computes_what_torchvisions_faster_rcnn_does():
    torch.manual_seed(0)
    backbone = resnet_fpn_backbone(backbone_name="resnet50", weights=None, norm_layer=torch.nn.BatchNorm2d)
    counts = {"rpn_pre_nms_top_n_test": 80, "rpn_post_nms_top_n_test": 80}
    theirs = FasterRCNN(backbone, 3, box_score_thresh=0, **counts).eval()
    rounded = as_anchors((2 * cell[:, 2:]).tolist() for cell in theirs.rpn.anchor_generator.cell_anchors)
    blueprint = replace(Blueprint.published("faster-rcnn"), class_names=("a", "b"), size=64, anchors=rounded)
    ours = build_model(blueprint).eval()
    for name, weight in theirs.named_parameters():
        weight.data *= 0.25 if name.endswith("bn3.weight") else 1  # keeps random activations moderate
    ours.load_state_dict(dict(zip(ours.state_dict(), theirs.state_dict().values(), strict=True)))

    images = torch.rand(1, 3, 64, 128)
    with torch.no_grad():
        normalised = theirs.transform.normalize(images[0])[None]
        features = theirs.backbone(normalised)
        proposals, _ = theirs.rpn(ImageList(normalised, [(64, 128)]), features)
        expected = theirs.roi_heads(features, proposals, [(64, 128)])[0][0]
        found = ours(images)[0]
    rows = torch.cat([expected["boxes"], expected["scores"][:, None], expected["labels"][:, None] - 1], dim=1)
    assert len(rows) > 20
    assert (rows[:, None] - found).abs().amax(dim=2).amin(dim=1).max() < 0.01


def test_freezing_fixes_the_statistics_and_the_first_stages():
    with torch.device("meta"):
        model = build_model(Blueprint.published("at-ffrcnn"))
    model.backbone.freeze(1)
    frozen = {
        name.split(".")[2] for name, weight in model.train().named_parameters() if not weight.requires_grad
    }
    assert frozen == {"conv1", "bn1", "layer1"}
    assert not any(part.training for part in model.modules() if isinstance(part, torch.nn.BatchNorm2d))


def test_pooling_for_training_gives_what_pooling_for_inference_does():
    torch.manual_seed(0)
    strides = (4, 8, 16, 32)
    features = [torch.rand(2, 3, 512 // stride, 576 // stride) for stride in strides]
    boxes = [
        (torch.rand(count, 2, 2) * torch.tensor([576, 512])).sort(dim=1).values.flatten(1)
        for count in (40, 9)
    ]
    boxes[1][:2] = torch.tensor([[0, 0, 576, 512], [570, 508, 572, 512]])
    expected = pool_regions(features, strides, boxes)
    assert torch.allclose(
        pool_regions([x.requires_grad_() for x in features], strides, boxes), expected, atol=1e-4
    )
