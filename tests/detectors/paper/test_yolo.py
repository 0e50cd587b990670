"""Decoding, assignment and the loss, on a head small enough to work out by hand."""

import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from detectors.paper.geometry import anchor_grid
from detectors.paper.switches import YoloSwitches
from detectors.paper.targets import Targets
from detectors.paper.yolo.assigners import ASSIGNERS
from detectors.paper.yolo.head import Predictions
from detectors.paper.yolo.loss import Weighting, YoloLoss

ANCHORS = torch.tensor([[[8.0, 8], [16, 4]], [[40, 40], [90, 90]]])
GRIDS, STRIDES = [(4, 6), (2, 3)], (8, 16)  # an input of 48 by 32
LN2 = math.log(2)


def predictions(classes=2, exponential=False):
    priors = torch.cat([anchor_grid(*level) for level in zip(GRIDS, STRIDES, ANCHORS, strict=True)])
    return Predictions(torch.zeros(2, len(priors), 5 + classes), priors, GRIDS, STRIDES, ANCHORS, exponential)


def targets(*boxes, class_ids=None, ignored=False):
    count = len(boxes)
    class_ids = torch.tensor(class_ids or [0] * count, dtype=torch.long)
    rows = torch.tensor(boxes, dtype=torch.float32).view(-1, 4)
    return Targets(rows, class_ids, torch.ones(count, dtype=torch.long), torch.full((count,), ignored))


def place(column, row, anchor=0):
    """The index of a prediction on the fine level."""
    return (row * 6 + column) * 2 + anchor


def assigned(name, found, truth):
    """Each positive's target, column, row, stride and anchor width."""
    target, index = ASSIGNERS[name](found, truth)
    return sorted(
        (t, *prior[:4]) for t, prior in zip(target.tolist(), found.priors[index].tolist(), strict=True)
    )


@pytest.mark.parametrize(
    ("exponential", "centre", "size"),
    [(False, ((1.5 - 0.5 + 2) * 8, 12), (16 * 1.5**2, 4)), (True, ((0.75 + 2) * 8, 12), (16 * 3, 4))],
)
def test_decoding(exponential, centre, size):
    found = predictions(exponential=exponential)
    found.logits[1, place(2, 1, 1)] = torch.tensor([1, 0, 1, 0, 1, -1, 0]) * math.log(3)  # sigmoid 0.75
    (x, y), (w, h) = centre, size
    expected = [x - w / 2, y - h / 2, x + w / 2, y + h / 2, 0.75 * 0.5, 1]
    assert found.candidates()[1, place(2, 1, 1)].tolist() == pytest.approx(expected, abs=1e-4)


def test_a_lone_class_scores_by_objectness():
    assert (predictions(classes=1).candidates()[..., 4] == 0.5).all()


def test_ratio_takes_the_nearer_neighbours_of_every_fitting_anchor():
    # 3 by 9 around (18, 14): 16 by 4 is more than four times as wide.
    assert assigned("ratio", predictions(), targets([16.5, 9.5, 19.5, 18.5])) == [
        (0, 1, 1, 8, 8),
        (0, 2, 1, 8, 8),
        (0, 2, 2, 8, 8),
    ]
    assert assigned("ratio", predictions(), targets([0, 0, 3, 6])) == [(0, 0, 0, 8, 8)]


def test_best_anchor_gives_each_box_one_owner():
    truth = targets([10, 10, 24, 14], [12, 0, 48, 32])
    assert assigned("best", predictions(), truth) == [(0, 2, 1, 8, 16), (1, 1, 1, 16, 40)]


def test_a_box_whose_anchor_is_taken_gets_its_next_best():
    truth = targets([16, 8, 24, 16], [17, 9, 24, 16])
    assert assigned("best", predictions(), truth) == [(0, 2, 1, 8, 8), (1, 2, 1, 8, 16)]


def test_simota_takes_as_many_as_the_overlaps_add_up_to():
    found, truth = predictions(), targets([16, 8, 24, 16])
    assert assigned("simota", found, truth) == [(0, 2, 1, 8, 8)]  # IoUs of 1, 1/3 and less
    found.logits[1, place(3, 1), 0] = -20  # shifts that neighbour onto the box
    assert assigned("simota", found, truth) == [(0, 2, 1, 8, 8), (0, 3, 1, 8, 8)]


def test_simota_gives_a_contested_prediction_to_the_class_it_favours():
    found = predictions()
    found.logits[1, place(2, 1), 6] = 2
    assert assigned("simota", found, targets([16, 8, 24, 16], [16, 8, 24, 16], class_ids=[0, 1])) == [
        (1, 2, 1, 8, 8)
    ]


@given(
    st.floats(0, 48), st.floats(0, 32), st.floats(3, 100), st.floats(3, 100), st.sampled_from(list(ASSIGNERS))
)
def test_every_positive_can_reach_its_boxes_centre(x, y, width, height, name):
    truth = targets([x - width / 2, y - height / 2, x + width / 2, y + height / 2])
    for _, column, row, stride, _ in assigned(name, predictions(), truth):
        assert -0.501 <= x / stride - column <= 1.501
        assert -0.501 <= y / stride - row <= 1.501


def test_weights_of_both_losses():
    assert Weighting.yolov5(3, 80, 640) == Weighting(0.05, 0.5, (4, 1, 0.4), True)
    four = Weighting.yolov5(4, 8, 320)
    assert (four.box, four.classes, *four.objectness) == pytest.approx(
        (0.0375, 0.0375, 0.75, 0.1875, 0.046875, 0.01125)
    )
    assert Weighting.yolov4(20, 208) == Weighting(0.05, 0.25, (1.25, 0.5), False)


@pytest.mark.parametrize("soft", [False, True])
def test_loss_by_hand(soft):
    found = predictions()
    found.logits[..., 4] = 1.0
    loss = YoloLoss(YoloSwitches(box_loss="iou", assigner="best"), Weighting(2, 3, (5, 7), soft))
    # IoUs of 0.75 and 0.875 on the fine level, and 0.9 on the coarse one, whose neighbours overlap it by 0.4.
    terms = loss(found, targets([17, 8, 23, 16], [0, 0, 8, 7], [6, 4, 42, 44]))
    assert terms["box"].item() == pytest.approx(2 * ((0.25 + 0.125) / 2 + 0.1))
    assert terms["class"].item() == pytest.approx(3 * 2 * LN2)
    background = math.log(1 + math.e)  # a target of t takes t off it
    fine, coarse = (0.75 + 0.875, 0.9) if soft else (2, 1)
    expected = 5 * (background - fine / 96) + 7 * (background - coarse / 24)
    assert terms["objectness"].item() == pytest.approx(expected)


def objectness_gradient(found, truth, assigner):
    found.logits.requires_grad_()
    YoloLoss(YoloSwitches(assigner=assigner), Weighting(1, 1, (1, 1), False))(found, truth)[
        "objectness"
    ].backward()
    return found.logits.grad[1, :, 4]


def test_a_good_box_from_the_wrong_cell_is_not_punished():
    found = predictions()
    found.logits[1, place(3, 1), 0] = -20
    gradient = objectness_gradient(found, targets([16, 8, 24, 16]), "best")
    assert gradient[place(2, 1)] < gradient[place(3, 1)] == 0 < gradient[place(4, 1)]


def test_an_ignored_region_is_neither_object_nor_background():
    gradient = objectness_gradient(predictions(), targets([17, 9, 23, 15], ignored=True), "ratio")
    assert (gradient <= 0).nonzero()[:, 0].tolist() == [place(2, 1), place(2, 1, 1)]
    assert gradient.min() == 0
