"""Fits the learning rate and the augmentation to a run whose length is set in steps, in time, or both."""

from __future__ import annotations

import math
from dataclasses import dataclass

from detectors.training.recipe import Recipe


@dataclass
class Schedule:
    recipe: Recipe
    steps_per_epoch: float
    max_steps: int | None
    step: int = 0
    """How many steps are done."""
    time_share: float = 0.0
    """How much of the time for training is used; always 0 without a time limit."""

    @property
    def epoch(self) -> float:
        return self.step / self.steps_per_epoch

    @property
    def progress(self) -> float:
        return min(max(self.step / self.max_steps if self.max_steps else 0, self.time_share), 1.0)

    @property
    def total_steps(self) -> float:
        """Exact without a time limit; with one, an estimate from the pace so far."""
        if self.time_share > 0:
            return self.step / self.progress
        return self.max_steps or 1

    def rate_factor(self) -> float:
        recipe = self.recipe
        # Three epochs of a dozen pictures are too few steps to warm up in, and of a short run too many.
        warmup = max(recipe.warmup_epochs * self.steps_per_epoch, 100) if recipe.warmup_epochs else 1
        warmth = min(max((self.step + 1) / warmup, 10 * self.progress), 1.0)
        if recipe.decay == "steps":
            return warmth * 0.33 ** min(int(4 * self.progress), 3)
        cosine = (1 + math.cos(math.pi * self.progress)) / 2
        return warmth * (recipe.final_rate + (1 - recipe.final_rate) * cosine)

    def strength_at(self, step: int) -> float:
        """How much of the recipe's augmentation applies, from 0 to 1.

        It fades so that the model ends on pictures like those it will meet. A run shorter than the fade
        never reaches full strength, which suits it: such a run underfits.
        """
        until_plain = self.total_steps - self.recipe.plain_steps - step
        return min(max(until_plain / max(self.recipe.fade_steps, 1), 0.0), 1.0)
