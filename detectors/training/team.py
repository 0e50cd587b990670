"""The processes that train one model together under torchrun. Without it, a team of one."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import torch
from torch import distributed

from detectors.loading import choose_runtime


@dataclass(frozen=True)
class Team:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """The leader alone validates, writes files and reads the clock."""
        return self.rank == 0

    def largest(self, *values: float) -> list[float]:
        """The largest of each value over the team. Every member must call this."""
        if self.size == 1:
            return list(values)
        shared = torch.tensor(values, dtype=torch.float64, device=self.device)
        distributed.all_reduce(shared, distributed.ReduceOp.MAX)
        return shared.tolist()


@contextmanager
def join_team(device_name: str, size: int = 1) -> Iterator[Team]:
    _, name = choose_runtime("torch", device_name)
    if size > 1 and name != "cpu":
        _, name = choose_runtime("torch", f"cuda:{os.environ.get('LOCAL_RANK', '0')}")
    device = torch.device(name)
    if device.index is not None:
        torch.cuda.set_device(device)
    if size == 1:
        yield Team(device)
        return
    # The others wait while the leader validates, which takes long on a large set.
    distributed.init_process_group("gloo" if name == "cpu" else "nccl", timeout=timedelta(hours=2))
    try:
        yield Team(device, distributed.get_rank(), size)
    finally:
        distributed.destroy_process_group()
