"""DINOv2-small (arXiv:2304.07193). Its weights are fixed; adapters (arXiv:2106.09685) learn instead."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, interpolate, layer_norm, linear, scaled_dot_product_attention

from detectors.paper.rcnn.backbone import IMAGENET_MEAN, IMAGENET_STD

PATCH = 14
WIDTH = 384
DEPTH = 12
TAPS = (3, 6, 9, 12)
"""The blocks whose outputs the head reads: early ones know where edges are, and late ones what things are."""
_HEADS = 6
_POSITIONS_A_SIDE = 37


class AdaptedLinear(nn.Linear):
    """A fixed layer, plus a trained correction of low rank."""

    def __init__(self, inputs: int, outputs: int, rank: int) -> None:
        super().__init__(inputs, outputs)
        self.requires_grad_(False)
        self.down = nn.Parameter(torch.randn(rank, inputs) / inputs**0.5) if rank else None
        self.up = nn.Parameter(torch.zeros(outputs, rank)) if rank else None

    def forward(self, x: Tensor) -> Tensor:
        fixed = super().forward(x)
        if self.down is None or self.up is None:
            return fixed
        return fixed + linear(linear(x, self.down), self.up)

    def merge(self) -> None:
        """Fold the correction into the weight, after which it costs nothing."""
        if self.down is not None and self.up is not None:
            self.weight.data += self.up.data @ self.down.data
            self.down = self.up = None


class Block(nn.Module):
    def __init__(self, rank: int) -> None:
        super().__init__()
        self.norm1 = nn.LayerNorm(WIDTH, eps=1e-6).requires_grad_(False)
        self.qkv = AdaptedLinear(WIDTH, 3 * WIDTH, rank)
        self.mix = AdaptedLinear(WIDTH, WIDTH, rank)
        self.norm2 = nn.LayerNorm(WIDTH, eps=1e-6).requires_grad_(False)
        self.fc1 = AdaptedLinear(WIDTH, 4 * WIDTH, 0)
        self.fc2 = AdaptedLinear(4 * WIDTH, WIDTH, rank)

    def forward(self, x: Tensor) -> Tensor:
        count = x.shape[0]
        heads = self.qkv(self.norm1(x)).reshape(count, -1, 3 * _HEADS, WIDTH // _HEADS).transpose(1, 2)
        if x.is_cpu and self.training:
            attended = torch.stack([_attention(*own.split(_HEADS)) for own in heads.contiguous()])
        else:
            attended = scaled_dot_product_attention(*heads.split(_HEADS, dim=1))
        x = x + self.mix(attended.transpose(1, 2).reshape(count, -1, WIDTH))
        return x + self.fc2(gelu(self.fc1(self.norm2(x))))


def _attention(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """For one crop, which stays in the CPU's cache. That learns twice as fast as torch's fused kernel."""
    return (queries * queries.shape[2] ** -0.5 @ keys.mT).softmax(dim=2) @ values


class Vit(nn.Module):
    """Maps images to one map at stride 14, of `len(TAPS) * WIDTH` channels."""

    def __init__(self, adapted_blocks: int, rank: int) -> None:
        super().__init__()
        self.patches = nn.Conv2d(3, WIDTH, PATCH, PATCH).requires_grad_(False)
        self.summary = nn.Parameter(torch.zeros(1, 1, WIDTH), requires_grad=False)
        self.positions = nn.Parameter(
            torch.zeros(1, WIDTH, _POSITIONS_A_SIDE, _POSITIONS_A_SIDE), requires_grad=False
        )
        self.blocks = nn.ModuleList(
            Block(rank if index >= DEPTH - adapted_blocks else 0) for index in range(DEPTH)
        )

    def forward(self, images: Tensor) -> Tensor:
        mean, std = (images.new_tensor(values).view(3, 1, 1) for values in (IMAGENET_MEAN, IMAGENET_STD))
        x = self.patches((images - mean) / std)
        count, _, rows, columns = x.shape
        x = x + interpolate(self.positions, (rows, columns), mode="bicubic").to(x.dtype)
        x = torch.cat([self.summary.to(x.dtype).expand(count, -1, -1), x.flatten(2).transpose(1, 2)], dim=1)
        taps = []
        for number, block in enumerate(self.blocks, 1):
            x = block(x)
            if number in TAPS:
                taps.append(layer_norm(x[:, 1:], (WIDTH,)))
        return torch.cat(taps, dim=2).reshape(count, rows, columns, -1).permute(0, 3, 1, 2)


def from_published(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """The hub's weights under our names, with each branch's scale folded into its last layer."""
    positions = weights["embeddings.position_embeddings"]
    own = {
        "summary": weights["embeddings.cls_token"] + positions[:, :1],
        "positions": positions[:, 1:].mT.unflatten(2, (_POSITIONS_A_SIDE, _POSITIONS_A_SIDE)).contiguous(),
    }
    for kind in ("weight", "bias"):
        own[f"patches.{kind}"] = weights[f"embeddings.patch_embeddings.projection.{kind}"]
        for index in range(DEPTH):
            theirs, ours = f"encoder.layer.{index}", f"blocks.{index}"
            parts = [
                weights[f"{theirs}.attention.attention.{part}.{kind}"] for part in ("query", "key", "value")
            ]
            own[f"{ours}.qkv.{kind}"] = torch.cat(parts)
            for name, source in (("norm1", "norm1"), ("norm2", "norm2"), ("fc1", "mlp.fc1")):
                own[f"{ours}.{name}.{kind}"] = weights[f"{theirs}.{source}.{kind}"]
            for name, source, branch in (("mix", "attention.output.dense", 1), ("fc2", "mlp.fc2", 2)):
                scale = weights[f"{theirs}.layer_scale{branch}.lambda1"]
                own[f"{ours}.{name}.{kind}"] = weights[f"{theirs}.{source}.{kind}"] * (
                    scale[:, None] if kind == "weight" else scale
                )
    return own
