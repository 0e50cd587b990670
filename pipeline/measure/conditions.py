"""How well a camera sees at one moment."""

from dataclasses import dataclass
from typing import Literal

Band = Literal["clear", "reduced", "poor", "severe", "unknown"]
Health = Literal["online", "frozen", "dark", "blocked", "blurred", "moved"]


@dataclass(frozen=True)
class Conditions:
    """The default is a healthy, clear picture."""

    band: Band = "clear"
    score: float = 1.0
    """Visibility from 0 to 1; higher is clearer."""
    health: Health = "online"
    view: int = 0
    """Numbers the camera's views. What is learnt holds for one view; a view that returns has its old number."""

    @property
    def moved(self) -> bool:
        """Whether the camera has left its first view, so that drawn shapes may be out of place."""
        return self.view != 0

    @property
    def can_see(self) -> bool:
        """False when "nothing found" says nothing about the scene."""
        return self.band != "severe" and self.health not in ("frozen", "dark", "blocked", "blurred")
