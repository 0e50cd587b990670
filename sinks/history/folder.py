"""One source's history folder. Files are named by the millisecond of footage at which they start."""

import json
import os
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from sinks.atomic import write_whole
from sinks.errors import OutputError, reading, writing

FORMAT_VERSION = 1
HISTORY_FOLDER = "history"
FRAMES, BOXES = "frames.parquet", "boxes.parquet"
PART_S, LONG_PART_S = 300.0, 40.0
_ABOUT, _STILL = "about.json", "still.jpg"
_PART_NAME = re.compile(r"(\d{12,})\.(.+)")


class History:
    """A replay's has only its own `about`, and reads the rest from the run that it replayed."""

    def __init__(self, out: Path, source: str) -> None:
        self._out = out
        self._source = source
        self.path = out / HISTORY_FOLDER / source
        self.written = 0
        """Bytes of parts, since the last `trim`."""

    def describe(self, about: Mapping[str, Any]) -> None:
        with writing(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
        write_whole(self.path / _ABOUT, json.dumps({**about, "format": FORMAT_VERSION}).encode())

    def about(self) -> dict[str, Any] | None:
        """The picture's `size`, the `shapes` in its pixels, and the `settings` of the latest run."""
        try:
            about = json.loads((self.path / _ABOUT).read_bytes())
        except (OSError, ValueError):
            return None
        if about.get("format", FORMAT_VERSION) > FORMAT_VERSION:
            raise OutputError(f"{self.path} was written by a newer Scenewatch. Upgrade to open it.")
        return about

    @cached_property
    def origin(self) -> Path:
        """The results folder that holds the tracks and pictures."""
        return self._out / (self.about() or {}).get("origin", "")

    def keep_still(self, jpeg: bytes) -> None:
        write_whole(self.path / _STILL, jpeg)

    def still(self) -> bytes | None:
        with suppress(OSError):
            return (self.origin / HISTORY_FOLDER / self._source / _STILL).read_bytes() or None
        return None

    def paths(self, most: int = 200) -> list[tuple[str, list[tuple[float, float]]]]:
        """The label and centres of the latest tracks."""
        from sinks.history.tracks import latest_paths

        return latest_paths([path for _, path in self.parts(BOXES)], most)

    def part_path(self, start_s: float, kind: str) -> Path:
        return self.path / f"{int(start_s * 1000):012d}.{kind}"

    def write_part(self, start_s: float, kind: str, content: bytes, durable: bool = False) -> None:
        write_whole(self.part_path(start_s, kind), content, durable)
        self.written += len(content)

    def parts(self, kind: str) -> list[tuple[float, Path]]:
        """The start and path of each file of a kind, in order."""
        folder = self.origin / HISTORY_FOLDER / self._source
        return [(start_s, folder / name) for start_s, name in _listed(folder) if name.endswith(f".{kind}")]

    def forget_from(self, start_s: float, suffix: str) -> None:
        """Delete what an interrupted run wrote past the point from which it is continued."""
        with writing(self.path):
            for part_s, name in _listed(self.path):
                if part_s >= int(start_s * 1000) / 1000 and name.endswith(suffix):
                    (self.path / name).unlink()

    def trim(self, most_bytes: int, most_days: float | None) -> None:
        """Delete the oldest parts until the rest are within both limits."""
        oldest = time.time() - most_days * 86_400 if most_days else 0
        total = self.written = 0
        with writing(self.path):
            for _, name in reversed(_listed(self.path)):
                with suppress(FileNotFoundError):
                    status = (self.path / name).stat()
                    total += status.st_size
                    if total > most_bytes or status.st_mtime < oldest:
                        (self.path / name).unlink()
            for partial in self.path.glob(".*.partial"):  # Left by a crash.
                partial.unlink()


def _listed(folder: Path) -> list[tuple[float, str]]:
    with reading(folder):
        names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208
    return sorted((int(found[1]) / 1000, found[0]) for found in map(_PART_NAME.fullmatch, names) if found)
