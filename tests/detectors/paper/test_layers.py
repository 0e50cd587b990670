"""Each block against its formula, written out again with loops or by hand."""

import math

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.functional import conv2d, hardswish, leaky_relu, max_pool2d, silu

from detectors.paper.layers.at_fc import ProposalAttention
from detectors.paper.layers.bottom_up import BottomUpPath
from detectors.paper.layers.c3 import C3
from detectors.paper.layers.cbam import Cbam
from detectors.paper.layers.conv import Conv, SiluConv
from detectors.paper.layers.coordinate_attention import CoordinateAttention
from detectors.paper.layers.csatt import ChannelSpatialAttention
from detectors.paper.layers.dcspp import DilatedContext
from detectors.paper.layers.eca import EfficientChannelAttention
from detectors.paper.layers.eca_residual import EcaResidual
from detectors.paper.layers.elan import Elan
from detectors.paper.layers.implicit_conv import ImplicitConv
from detectors.paper.layers.mca import MultiBranchAttention
from detectors.paper.layers.paconv import ParallelAttentionConv
from detectors.paper.layers.se import SqueezeExcitation
from detectors.paper.layers.simam import SimAM
from detectors.paper.layers.sppcsp import SppCsp
from detectors.paper.layers.tiny_csp import TinyCsp

close = torch.testing.assert_close


@pytest.fixture
def x():
    torch.manual_seed(0)
    return torch.randn(2, 32, 6, 8)


def join(*parts):
    return torch.cat(parts, dim=1)


def mlp(block, vector):
    first, _, second = block.mlp
    return second.weight @ (first.weight @ vector + first.bias).clamp(min=0) + second.bias


def reach(block, channels):
    """The offsets along a row of the inputs that the centre's output depends on."""
    probe = torch.randn(1, channels, 15, 15, requires_grad=True)
    block.eval()(probe)[0, :, 7, 7].sum().backward()
    return (probe.grad[0, :, 7].abs().sum(dim=0).nonzero()[:, 0] - 7).tolist()


@pytest.mark.parametrize(("kind", "activate"), [(Conv, lambda y: leaky_relu(y, 0.1)), (SiluConv, silu)])
def test_conv(x, kind, activate):
    block = kind(32, 4, 3, 2)
    y = conv2d(x, block.conv.weight, stride=2, padding=1)
    mean, variance = y.mean(dim=(0, 2, 3), keepdim=True), y.var(dim=(0, 2, 3), keepdim=True, unbiased=False)
    close(block(x), activate((y - mean) / (variance + 1e-3).sqrt()))


def test_squeeze_excitation(x):
    block = SqueezeExcitation(32)
    close(block(x)[1], x[1] * mlp(block, x[1].flatten(1).mean(1)).sigmoid().view(32, 1, 1))


def test_eca_and_csatt_by_hand():
    block = ChannelSpatialAttention()
    assert isinstance(block.channel, EfficientChannelAttention)
    block.channel.conv.weight.data = torch.tensor([[[1.0, 0.0, -1.0]]])
    x = torch.tensor([[0.0, 2.0], [2.0, 2.0], [8.0, 0.0]]).view(1, 3, 1, 2)  # channel means 1, 2 and 4
    y = x * torch.tensor([0.0 - 2, 1 - 4, 2 - 0]).sigmoid().view(3, 1, 1)
    close(block.channel(x), y)
    close(block(x), y * ((y[:, 0] + y[:, 1] + y[:, 2]) / 3).sigmoid())


def test_cbam(x):
    block, flat = Cbam(32), x[0].flatten(1)
    y = x[0] * (mlp(block, flat.mean(1)) + mlp(block, flat.max(1).values)).sigmoid().view(32, 1, 1)
    summary = torch.stack([y.mean(0), y.max(0).values])
    close(block(x)[0], y * conv2d(summary, block.spatial.weight, block.spatial.bias, padding=3).sigmoid())


def test_coordinate_attention(x):
    block = CoordinateAttention(32).eval()

    def gate(conv, profile):
        squeeze = block.squeeze[0]
        hidden = hardswish((squeeze.weight.flatten(1) @ profile + squeeze.bias) / math.sqrt(1 + 1e-3))
        return (conv.weight.flatten(1) @ hidden + conv.bias).sigmoid()

    for row, column in [(0, 7), (4, 2)]:
        gates = gate(block.row_gate, x[1, :, row].mean(1)) * gate(
            block.column_gate, x[1, :, :, column].mean(1)
        )
        close(block(x)[1, :, row, column], x[1, :, row, column] * gates)


def test_simam_by_hand():
    # Mean 1, squared deviations 1, 1, 1 and 9, variance 12 / 3.
    result = SimAM()(torch.tensor([0.0, 0.0, 0.0, 4.0]).view(1, 1, 2, 2)).flatten()
    assert result.tolist() == pytest.approx([0, 0, 0, 4 / (1 + math.exp(-(9 / (4 * 4.0001) + 0.5)))])


def test_simam_survives_one_cell_and_half_precision():
    assert SimAM()(torch.ones(1, 1, 1, 1)).item() == pytest.approx(1 / (1 + math.exp(-0.5)))
    assert SimAM()(torch.tensor([0.0, 900.0]).view(1, 1, 1, 2).half()).isfinite().all()


def test_paconv_derives_each_channel_from_one(x):
    block = ParallelAttentionConv(32, 8).eval()
    y = block.reduce(x)
    scaled = leaky_relu(y * block.derive[0].weight.view(4, 1, 1), 0.1)
    kernels = block.derive[2].conv.weight
    derived = join(*(conv2d(scaled[:, [c]], kernels[[c]], padding=1) for c in range(4)))
    close(block(x), join(y, leaky_relu(derived / math.sqrt(1 + 1e-3), 0.1)))
    assert y.shape == (2, 4, 3, 4)


def test_tiny_csp(x):
    block = TinyCsp(32)
    a = block.entry(x)
    b = block.first(a[:, 16:])
    t = block.merge(join(block.second(b), b))
    close(block(x), (max_pool2d(join(a, t), 2), t))


def test_eca_residual_passes_its_input_on_untouched(x):
    block = EcaResidual(32)
    b = block.trunk(block.entry(x)[:, 16:])
    close(block(x), max_pool2d(join(x, block.merge(join(block.branch[1](block.branch[0](b)), b))), 2))


def test_dilated_context(x):
    block = DilatedContext(32)
    assert [reach(view, 32) for view in block.views] == [[-2, 0, 2], [-3, 0, 3], [-4, 0, 4]]
    block.eval()
    y = x + block.views[0](x) + block.views[1](x) + block.views[2](x)
    close(block(x), y + nn.Sequential(*block.refine)(y))


def test_sppcsp_pools_over_5_9_and_13_cells():
    block, x = SppCsp(4, 2), torch.randn(2, 4, 17, 15)
    b = block.pooled[0](x)
    p = block.pooled[2](join(*(max_pool2d(b, k, 1, k // 2) for k in (13, 9, 5)), b))
    close(block(x), block.merge(join(p, block.bypass(x))))


def test_elan(x):
    block = Elan(32, 16)
    b = block.entry(x)
    close(block(x), block.merge(join(block.second(block.first(b)), block.first(b), b, block.bypass(x))))


@pytest.mark.parametrize("shortcuts", [False, True])
def test_c3(x, shortcuts):
    block = C3(32, 16, 2, shortcuts)
    a = block.entry(x)
    for first, second in block.units:
        a = second(first(a)) + shortcuts * a
    close(block(x), block.merge(join(a, block.bypass(x))))


def test_mca_chains_its_branches(x):
    block = MultiBranchAttention(32, 16)
    b1 = block.branches[0](x)
    b2 = block.branches[1](join(x, b1))
    close(block(x), block.merge(join(b1, b2, block.branches[2](join(x, b2)))))
    assert reach(MultiBranchAttention(32, 16, "none"), 32) == list(range(-3, 4))


def test_implicit_conv(x):
    block = ImplicitConv(32, 5)
    close(
        block(x), block.scale.view(5, 1, 1) * conv2d(x + block.shift.view(32, 1, 1), block.weight, block.bias)
    )


def test_bottom_up_path():
    block, (p2, p3, p4) = BottomUpPath(2, 3), (torch.randn(1, 2, side, side) for side in (8, 4, 2))
    n3 = block.blend[0](block.down[0](p2).relu() + p3).relu()
    close(block([p2, p3, p4]), [p2, n3, block.blend[1](block.down[1](n3).relu() + p4).relu()])


class TestProposalAttention:
    # IoUs: 0.75 for the first two, 0.83 for the first and third, 0.63 for the second and third.
    boxes = torch.tensor([[0, 0, 100, 100], [0, 25, 100, 100], [0, 0, 120, 100], [300, 300, 350, 320.0]])

    def expected(self, block, features, own, neighbours):
        x1, y1, x2, y2 = self.boxes.numpy().T
        x, y, w, h = (x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1
        logits, values = [], []
        for j in neighbours:
            g = [
                (x[j] - x[own]) / w[own],
                (y[j] - y[own]) / h[own],
                np.log(w[j] / w[own]),
                np.log(h[j] / h[own]),
            ]
            g = torch.tensor(g)
            hidden = block.query(features[own]) + block.key.weight @ features[j] + block.offset.weight @ g
            logits.append(block.score.weight[0] @ hidden.relu())
            values.append(features[j] + block.position.weight @ g)
        return torch.stack(logits).softmax(0) @ torch.stack(values)

    @pytest.mark.parametrize(
        ("shareable", "neighbours"),
        [
            ([True] * 4, [[0, 1, 2], [0, 1], [0, 2], [3]]),
            ([False, True, True, True], [[0, 1, 2], [1], [2], [3]]),
        ],
    )
    def test_against_a_loop(self, shareable, neighbours):
        block, features = ProposalAttention(6, hidden=5), torch.randn(4, 6)
        nn.init.normal_(block.position.weight)
        result = block(features, self.boxes, torch.tensor(shareable))
        close(result, torch.stack([self.expected(block, features, *row) for row in enumerate(neighbours)]))
        close(result[3], features[3])

    def test_size(self):
        block = ProposalAttention(1024)
        assert sum(weight.numel() for weight in block.parameters()) == 529_920
        assert not block.position.weight.any()
