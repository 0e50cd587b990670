"""The frames of a file that labelling looks at. Both of its passes see the same ones."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from detectors.datasets.yolo import MODEL_LABELLED_FILE
from pipeline.config.address import is_camera
from pipeline.errors import UsageError
from pipeline.sources.files import ImageFile, VideoFile
from pipeline.sources.inputs import find_files, is_image
from pipeline.sources.picture import Picture

STEP_S = 0.15
"""Closer frames are too alike to teach anything, and tracks hold at this rate."""


@dataclass(frozen=True, slots=True)
class Moment:
    index: int
    time_s: float
    picture: Picture


class Footage:
    """A video or a still, under a name that no other input has."""

    def __init__(self, name: str, path: Path) -> None:
        self.name = name
        self.path = path
        self.is_still = is_image(path)
        self.damage: str | None = None

    def moments(self) -> Iterator[Moment]:
        source = (
            ImageFile(self.path) if self.is_still else VideoFile(self.path, every_picture=False, threads=2)
        )
        last_s = -math.inf
        for frame in source.frames():
            if frame.picture is not None and frame.time_s - last_s >= STEP_S:
                last_s = frame.time_s
                yield Moment(frame.index, frame.time_s, frame.picture)
        self.damage = source.damage


def find_footage(sources: Sequence[str], out: Path) -> list[Footage]:
    """Each file that the sources name, once. Data sets made earlier from a folder are not its footage."""
    if any(map(is_camera, sources)):
        raise UsageError("Labelling needs files, since it reads them twice. Record the camera first.")
    paths = {path.resolve(): path for source in sources for path in find_files(source, out)}
    folders = {folder for path in paths for folder in path.parents}
    made_earlier = {folder for folder in folders if (folder / MODEL_LABELLED_FILE).exists()}
    footage, uses = [], Counter[str]()
    for resolved, path in paths.items():
        if made_earlier.isdisjoint(resolved.parents) or not is_image(path):
            # Names that every tool can take. They hold no `+`, so numbered ones never collide.
            name = re.sub(r"[^\w-]+", "_", path.stem)[:50]
            uses[name.casefold()] += 1
            number = uses[name.casefold()]
            footage.append(Footage(name if number == 1 else f"{name}+{number}", path))
    if not footage:
        raise UsageError("These pictures are already a model-labelled data set. Give the footage itself.")
    return footage
