"""What the user asks of a training run."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Job:
    """The run ends at the first limit it meets. With none given, the recipe sets its length."""

    architecture: str
    data: Path
    out: Path
    epochs: int | None = None
    steps: int | None = None
    minutes: float | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Switches and recipe values by name, which override `recipe`."""
    recipe: Path | None = None
    """A file of the same, which overrides the architecture's own recipe."""
    classes: tuple[str, ...] = ()
    """The classes to learn. By default all of them."""
    init: Path | None = None
    seed: int = 0
    device: str = "auto"
    skip_bad: bool = False
