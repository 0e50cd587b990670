"""A model with its optimiser: takes batches, and changes the weights."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from detectors.errors import DetectorError
from detectors.paper.losses.wise_iou import WiseIoU
from detectors.paper.model import PaperModel
from detectors.site.model import SiteModel
from detectors.training.batches import Batch
from detectors.training.ema import WeightAverage
from detectors.training.hardware import fast_dtype
from detectors.training.optimisers import make_optimisers
from detectors.training.plan import Plan
from detectors.training.replay import Replay
from detectors.training.schedule import Schedule
from detectors.training.team import Team

MAX_GRADIENT_NORM = 10.0
MAX_SKIPPED_STEPS = 25


class Learner:
    def __init__(self, model: PaperModel, plan: Plan, team: Team) -> None:
        self._plan = plan
        self._team = team
        self.dtype = fast_dtype(team.device) if plan.recipe.mixed_precision else torch.float32
        self.model = model.to(team.device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
        self.average = WeightAverage(model, plan.recipe.ema)
        self._shared = DistributedDataParallel(model) if team.size > 1 else None
        self._trained = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
        self._optimisers = make_optimisers(model, plan.recipe, self.dtype)
        self._scaler = torch.amp.GradScaler(team.device.type, enabled=self.dtype == torch.float16)
        self._norms = [
            (part, part.momentum or 0) for part in model.modules() if isinstance(part, nn.BatchNorm2d)
        ]
        self._wise_losses = [part for part in model.modules() if isinstance(part, WiseIoU)]
        self._skipped = 0
        replays = plan.recipe.replays and team.size == 1  # Other processes would not hear of these steps.
        self._replay = Replay(model) if replays and isinstance(model, SiteModel) else None

    def step(self, batches: Iterator[Batch], schedule: Schedule) -> dict[str, float]:
        """One step of the optimiser. Returns the loss terms, or nothing if it had to be skipped."""
        self._follow(schedule)
        passes = self._plan.passes_per_step
        totals: dict[str, Tensor] = {}
        for number in range(1, passes + 1):
            batch = next(batches)
            # Seeded by its place in the run, so that a resumed run samples the same regions.
            torch.manual_seed(hash((self._plan.job.seed, schedule.step, number, self._team.rank)) % 2**63)
            with self._shared.no_sync() if self._shared and number < passes else nullcontext():
                for name, term in self._backward(batch).items():
                    totals[name] = totals.get(name, 0) + term.detach() / passes
        applied = self._apply_gradients()
        for _ in range(self._plan.recipe.replays if self._replay and applied else 0):
            assert self._replay is not None
            self._backward_from(self._replay.losses)
            self._apply_gradients()
        self.average.update(schedule.step)
        return {name: float(total) for name, total in totals.items()} if applied else {}

    def state(self) -> dict[str, Tensor]:
        tensors = {f"model/{name}": tensor for name, tensor in self.model.state_dict().items()}
        tensors |= {f"average/{name}": tensor for name, tensor in self.average.model.state_dict().items()}
        for name, weight in self._trained.items():
            tensors |= {f"optimiser/{key}/{name}": value for key, value in self._state_of(weight).items()}
        return tensors

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in tensors.items():
            part, name = key.split("/", 1)
            parts[part][name] = tensor
        self.model.load_state_dict(parts["model"])
        self.average.model.load_state_dict(parts["average"])
        for path, tensor in parts["optimiser"].items():
            key, name = path.split("/")
            weight = self._trained[name]
            # Fused optimisers walk raw memory, so their state must be laid out like the weight.
            laid_out = (
                tensor.to(weight.device, copy=True)
                if key == "step"
                else torch.empty_like(weight).copy_(tensor)
            )
            self._state_of(weight)[key] = laid_out

    def _state_of(self, weight: Tensor) -> dict[str, Tensor]:
        return next(
            optimiser.state[weight]
            for optimiser in self._optimisers
            if any(weight is member for group in optimiser.param_groups for member in group["params"])
        )

    def _follow(self, schedule: Schedule) -> None:
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = group["full_rate"] * schedule.rate_factor()
        for norm, momentum in self._norms:  # forget the made-up first statistics at once
            norm.momentum = max(momentum, 1 / (1 + schedule.step / 4))
        for loss in self._wise_losses:
            loss.fit_to_run(schedule.total_steps * self._plan.passes_per_step)

    def _backward(self, batch: Batch) -> dict[str, Tensor]:
        device = self._team.device
        images = batch.images.to(device, non_blocking=True).permute(0, 3, 1, 2) / 255
        targets = batch.targets.to(device)
        terms = self._backward_from(lambda: (self._shared or self.model)(images, targets))
        if self._replay:
            self._replay.keep(images, targets)
        return terms

    def _backward_from(self, losses: Callable[[], dict[str, Tensor]]) -> dict[str, Tensor]:
        plan, device = self._plan, self._team.device
        with torch.autocast(device.type, self.dtype, enabled=self.dtype != torch.float32):
            terms = losses()
        gains = {str(name): gain for name, gain in plan.recipe.loss_gains.items()}
        loss = torch.stack([gains.get(name, 1.0) * term for name, term in terms.items()]).sum()
        self._scaler.scale(
            loss * (plan.batch if plan.recipe.sum_over_batch else 1 / plan.passes_per_step)
        ).backward()
        return terms

    def _apply_gradients(self) -> bool:
        for optimiser in self._optimisers:
            self._scaler.unscale_(optimiser)
        weights = list(self._trained.values())
        norm = nn.utils.get_total_norm([weight.grad for weight in weights if weight.grad is not None])
        finite = math.isfinite(norm)
        if finite:
            if norm > MAX_GRADIENT_NORM:
                nn.utils.clip_grads_with_norm_(weights, MAX_GRADIENT_NORM, norm)
            for optimiser in self._optimisers:
                self._scaler.step(optimiser)
        self._scaler.update()
        self.model.zero_grad()
        self._skipped = 0 if finite else self._skipped + 1
        if self._skipped >= MAX_SKIPPED_STEPS:
            raise DetectorError(
                "Training diverged: the gradients are no longer finite. Start again in a new --out with a "
                f"lower rate, such as --set rate={self._plan.recipe.rate / 5:g}."
            )
        return finite
