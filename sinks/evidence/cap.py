"""The size cap on cameras' media. The oldest file goes first."""

import heapq
import os
import re
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

_OURS = re.compile(r"\d{8}T\d{6}\.\d{3}Z-.*\.(jpg|mp4|mkv)")
"""A file that a user puts here, or renames in order to keep it, is neither counted nor deleted."""
_OLDEST_KNOWN = 2000
_RESCAN_S = 600.0


class MediaCap:
    """Remembers only the oldest files, so memory does not grow with the cap."""

    def __init__(self, folders: Sequence[Path], limit_bytes: int) -> None:
        self._folders = folders
        self._limit_bytes = limit_bytes
        self._total_bytes = 0
        self._oldest: deque[tuple[str, str, int]] = deque()
        self._scanned_at: float | None = None
        self._lock = threading.Lock()

    def admit(self, arriving: Path, path: Path) -> None:
        """Make room for a finished file, and move it to `path`. It stays even if it alone is over the cap."""
        with self._lock:
            size = arriving.stat().st_size
            limit = self._limit_bytes - size
            if self._scanned_at is None or (
                self._total_bytes > limit and time.monotonic() - self._scanned_at > _RESCAN_S
            ):
                self._scan()
            while self._total_bytes > limit and (self._oldest or self._scan()):
                if self._total_bytes > limit:
                    _, old, old_size = self._oldest.popleft()
                    Path(old).unlink(missing_ok=True)
                    self._total_bytes -= old_size
            arriving.replace(path)
            self._total_bytes += size

    def _scan(self) -> bool:
        self._total_bytes, self._scanned_at = 0, time.monotonic()
        self._oldest = deque(heapq.nsmallest(_OLDEST_KNOWN, self._counted_files()))
        return bool(self._oldest)

    def _counted_files(self) -> Iterator[tuple[str, str, int]]:
        """Names start with their time, so they sort by age."""
        for folder in filter(Path.is_dir, self._folders):
            with os.scandir(folder) as entries:
                for entry in entries:
                    if _OURS.fullmatch(entry.name):
                        with suppress(FileNotFoundError):
                            size = entry.stat().st_size
                            self._total_bytes += size
                            yield entry.name, entry.path, size
