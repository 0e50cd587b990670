import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torchvision import ops

from detectors.paper.geometry import iou
from detectors.paper.losses.boxes import ciou_loss, iou_loss
from detectors.paper.losses.wise_iou import WiseIoU

# Overlap 1, union 11, enclosing box 5 by 3, centres (1, 1) and (3, 2).
PREDICTED, TRUE = torch.tensor([[0.0, 0, 2, 2]]), torch.tensor([[1.0, 1, 5, 3]])

boxes = st.tuples(st.floats(-50, 50), st.floats(-50, 50), st.floats(1, 80), st.floats(1, 80)).map(
    lambda box: torch.tensor([[box[0], box[1], box[0] + box[2], box[1] + box[3]]])
)


def test_by_hand():
    assert iou_loss(PREDICTED, TRUE).item() == pytest.approx(10 / 11)
    v = 4 / math.pi**2 * (math.atan(2) - math.atan(1)) ** 2
    assert ciou_loss(PREDICTED, TRUE).item() == pytest.approx(10 / 11 + 5 / 34 + v * v / (10 / 11 + v))


@given(boxes, boxes)
def test_values_and_gradients_agree_with_torchvision(a, b):
    assert iou(a, b).item() == pytest.approx(ops.box_iou(a, b).item(), abs=1e-5)
    a = (a + 0.0137).requires_grad_()  # off the edges of b, where the gradient is a matter of convention
    losses = (ciou_loss(a, b), ops.complete_box_iou_loss(a, b))
    results = [(loss, *torch.autograd.grad(loss.sum(), a)) for loss in losses]
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    "loss", [iou_loss, ops.generalized_box_iou_loss, ciou_loss, WiseIoU(1), WiseIoU(2), WiseIoU(3)]
)
def test_perfect_and_empty_boxes_give_finite_gradients(loss):
    predicted = torch.tensor([[1.0, 1, 5, 3], [2, 2, 2, 2]], requires_grad=True)
    values = loss(predicted, TRUE.expand(2, 4))
    values.sum().backward()
    assert values[0].item() == pytest.approx(0, abs=1e-5)
    assert predicted.grad.isfinite().all()


@pytest.mark.parametrize("version", [1, 2, 3])
def test_wise_iou_by_hand(version):
    loss = WiseIoU(version).eval()
    loss.mean_loss.fill_(0.5)
    beta = 10 / 11 / 0.5
    focus = {1: 1, 2: math.sqrt(beta), 3: beta / (3 * 1.9 ** (beta - 3))}[version]
    predicted, again = (PREDICTED.clone().requires_grad_() for _ in range(2))
    value = loss(predicted, TRUE)
    assert value.item() == pytest.approx(focus * math.exp(5 / 34) * 10 / 11)

    # The focus and the diagonal are constants to the gradient.
    distance = ((again[0, :2] + again[0, 2:]) / 2 - torch.tensor([3, 2])).square().sum()
    (focus * (distance / 34).exp() * (1 - ops.box_iou(again, TRUE))).backward()
    value.backward()
    torch.testing.assert_close(predicted.grad, again.grad)


def test_wise_iou_mean_moves_only_in_training_and_with_positives():
    loss = WiseIoU(3)
    loss.fit_to_run(total_steps=60)
    loss(PREDICTED[:0], TRUE[:0])
    loss.eval()(PREDICTED, TRUE)
    assert loss.state_dict()["mean_loss"] == 1
    for _ in range(10):
        loss.train()(PREDICTED, TRUE)
    assert loss.mean_loss.item() == pytest.approx(0.05 * 1 + 0.95 * 10 / 11)
