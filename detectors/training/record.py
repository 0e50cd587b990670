"""What a run has done so far, as kept in its `training.json`."""

from __future__ import annotations

from typing import Any

from pydantic import BaseModel


class Validation(BaseModel):
    step: int
    ap: float
    ap50: float
    ap75: float

    @property
    def fitness(self) -> float:
        """AP alone is too noisy to rank by while it is small."""
        return self.ap + self.ap50


class LossPoint(BaseModel):
    step: int
    terms: dict[str, float]
    """The mean of each loss term since the point before."""


class Record(BaseModel):
    settings: dict[str, Any]
    finished: bool = False
    steps: int = 0
    images: int = 0
    seconds: float = 0.0
    best: Validation | None = None
    validations: list[Validation] = []
    losses: list[LossPoint] = []

    def rewind(self, step: int) -> None:
        """Forget the steps that a kill has lost. `best` stays, since its weights are on disk."""
        self.steps = step
        self.validations = [point for point in self.validations if point.step <= step]
        self.losses = [point for point in self.losses if point.step <= step]
