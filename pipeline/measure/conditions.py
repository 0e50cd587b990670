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
    """What is learnt holds for one view. Each new one gets the next number, and one that returns its own."""

    @property
    def moved(self) -> bool:
        """Whether the camera has left its first view, so that drawn shapes may be out of place."""
        return self.view != 0

    @property
    def can_see(self) -> bool:
        """False when "nothing found" says nothing about the scene."""
        return blinding(self.band, self.health) is None


def blinding(band: str, health: str) -> str | None:
    """What keeps the camera from seeing, if anything does."""
    if health not in ("online", "moved"):
        return health
    return "fog" if band == "severe" else None
