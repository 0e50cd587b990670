import pytest
import torch

from detectors.training.muon import Muon


@pytest.mark.parametrize("shape", [(16, 8, 3, 3), (64, 3, 3, 3), (256, 200, 1, 1)])
def test_the_update_keeps_the_gradients_directions_and_evens_their_sizes(shape):
    torch.manual_seed(0)
    weight = torch.zeros(shape).to(memory_format=torch.channels_last).requires_grad_()
    gradient = torch.randn(shape) + 0.5  # the offset is one loud direction
    weight.grad = torch.empty_like(weight).copy_(gradient)
    Muon([{"params": [weight], "lr": 1.0}], momentum=0.9, dtype=torch.float32).step()

    for update, block in zip(
        weight.detach().flatten(1).split(128), gradient.flatten(1).split(128), strict=True
    ):
        left, sizes, right = torch.linalg.svd(block, full_matrices=False)
        sizes = sizes / sizes.norm()
        for _ in range(3):
            sizes = 3.4445 * sizes - 4.775 * sizes**3 + 2.0315 * sizes**5
        expected = -0.2 * max(block.shape) ** 0.5 * left @ sizes.diag() @ right
        torch.testing.assert_close(update, expected, atol=1e-3, rtol=1e-3)
        assert sizes.max() / sizes.median() < 2
