"""A frame of footage, and the protocol of whatever supplies frames."""

from collections.abc import Generator
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from pipeline.sources.picture import Picture


@dataclass(slots=True)
class Frame:
    index: int
    time_s: float
    """Seconds from the source's first frame. Always rises."""
    end_s: float
    """When the frame stops being shown, if no other follows."""
    picture: Picture | None
    """None where the frame was not decoded."""
    optional: bool = False
    """Analysis must do without this picture, so that results are the same whether or not it was decoded."""
    captured: datetime | None = None
    bookmark: object = None
    """From where its source can decode it again."""
    after_break: bool = False
    """Whether footage is missing between the segment before and this frame."""


class Source(Protocol):
    damage: str | None
    """Why some of the footage could not be read, once that is known."""

    def frames(self) -> Generator[Frame, None, None]:
        """Every frame, in order. Raises `SourceError` if there is none."""
