"""Muon (Jordan et al., 2024), with the update's size matched to AdamW's as in arXiv:2502.16982.

Orthogonalising each update stops a few loud directions, such as a picture's brightness, from taking all of
it, and so a network learns from scratch in far fewer steps. torch's own version takes no convolutions.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

BLOCK_ROWS = 128
"""Wider layers are orthogonalised in blocks, which keeps the cost in proportion to the number of weights."""


class Muon(torch.optim.Optimizer):
    """For hidden layers. `dtype` is the precision of the orthogonalisation, which can be coarse."""

    def __init__(self, groups: Iterable[dict[str, Any]], momentum: float, dtype: torch.dtype) -> None:
        super().__init__(groups, {"lr": 0.0, "weight_decay": 0.0, "momentum": momentum})
        self._dtype = dtype

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            rate, momentum = group["lr"], group["momentum"]
            for weight in group["params"]:
                if "velocity" not in self.state[weight]:
                    self.state[weight]["velocity"] = torch.zeros_like(weight)
                velocity = self.state[weight]["velocity"].lerp_(weight.grad, 1 - momentum)
                direction = weight.grad.lerp_(velocity, momentum).movedim(1, -1)  # as laid out in memory
                rows = BLOCK_ROWS if len(weight) % BLOCK_ROWS == 0 else len(weight)
                blocks = orthogonalised(direction.reshape(len(weight) // rows, rows, -1), self._dtype)
                update = weight.grad.copy_(blocks.reshape(direction.shape).movedim(-1, 1))
                weight.mul_(1 - rate * group["weight_decay"])
                weight.add_(update, alpha=-rate * 0.2 * max(blocks.shape[1:]) ** 0.5)


def orthogonalised(blocks: Tensor, dtype: torch.dtype) -> Tensor:
    """(N, rows, columns) matrices with their singular values pushed toward 1 by Newton-Schulz steps.

    Overwrites `blocks`.
    """
    if blocks.shape[1] > blocks.shape[2]:
        return orthogonalised(blocks.mT, dtype).mT
    x = blocks.div_(torch.linalg.vector_norm(blocks, dim=(1, 2), keepdim=True) + 1e-12).to(dtype)
    for _ in range(3):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
