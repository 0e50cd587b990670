"""Taps: outputs of one source that need more than its results, or that keep files in step with it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline.config.settings import SourceSettings
from pipeline.rules.protocol import Scene
from pipeline.sources.frame import Frame
from sinks.result import FrameResult, Shape


@dataclass(frozen=True)
class TappedSource:
    name: str
    out: Path
    settings: SourceSettings
    size: tuple[int, int]
    shapes: tuple[Shape, ...]
    camera: bool


class Tap:
    """Override what you need. Every hook runs on the source's own thread, and holds it up meanwhile."""

    @property
    def name(self) -> str:
        """What its state is kept under."""
        return type(self).__qualname__

    def open(self, state: Any) -> None:
        """Called first, and the place to touch files.

        With None, a file starts from its first frame, so start afresh; a camera carries on from earlier runs.
        Otherwise `state` is from `checkpoint`: drop whatever was written after it, or raise
        `CheckpointError` if the files no longer fit it. All taps are then closed and made anew.
        """

    def change(self, settings: SourceSettings, shapes: tuple[Shape, ...]) -> None:
        """A camera was given other rules."""

    def see(self, frame: Frame) -> None:
        """A frame with its picture, before analysis: up to 3 s of footage ahead of `write`.

        Frames that are `optional` come only if something else needs them decoded.
        """

    def write(self, scene: Scene, result: FrameResult) -> None:
        """Every frame once, in order, when its tracks are settled."""

    def checkpoint(self) -> Any:
        """Flush, and return what `open` needs to go on from here: see `pipeline/checkpoint/codec.py`.

        Called every few seconds for files, and never for cameras. What it returns is copied at once.
        """

    def finish(self) -> None:
        """A file's last frame was written, or the last that `--duration` allows. Not called on a stop."""

    def close(self) -> None:
        """Called last, however the source ended."""


TapFactory = Callable[[TappedSource], Tap | None]
"""Returns None for a source that it leaves alone. Worker processes need it to be picklable."""
