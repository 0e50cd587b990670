"""One source's media folder, and the thread that writes into it."""

import logging
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import av

from sinks.errors import OutputError, writing
from sinks.evidence.cap import MediaCap

log = logging.getLogger(__name__)

MEDIA_FOLDER = "media"
_MOST_WAITING_BYTES = 128_000_000
_COMPLAIN_EVERY_S = 60.0


def time_stem(timestamp: str) -> str:
    """`2027-01-03T08:15:02.480Z` as the start of a file name."""
    return re.sub("[-:]", "", timestamp)


class MediaFolder:
    """Files appear whole or not at all.

    A camera has a `cap`. Its analysis never waits for the disk, and outlives a failure to write media.
    """

    def __init__(self, out: Path, name: str, cap: MediaCap | None) -> None:
        self.path = out / MEDIA_FOLDER / name
        self.latest: str | None = None
        """The name of the file last saved."""
        self._cap = cap
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="media")
        self._waiting_bytes = 0
        self._changed = threading.Condition()
        self._failure: OutputError | None = None
        self._complained_at = -_COMPLAIN_EVERY_S

    def has_room(self) -> bool:
        """Whether more may be saved. A file waits here until it may."""
        with self._changed:
            if self._cap is None:
                self._changed.wait_for(lambda: self._waiting_bytes < _MOST_WAITING_BYTES)
            if self._failure:
                raise self._failure
            if self._waiting_bytes < _MOST_WAITING_BYTES:
                return True
        self.complain(
            f"{self.path} cannot keep up, so some events get no evidence. Choose fewer event types."
        )
        return False

    def save(self, path: Path, write: Callable[[Path], object], held_bytes: int) -> None:
        """`held_bytes` is the memory that `write` holds until it has run. An existing file is kept."""
        if path.exists():
            self.latest = path.name
            return
        with self._changed:
            self._waiting_bytes += held_bytes
        self._thread.submit(self._write, path, write, held_bytes)

    def wait(self) -> None:
        """Until everything is saved."""
        self._thread.submit(int).result()
        if self._failure:
            raise self._failure

    def admit(self, finished: Path, path: Path) -> None:
        with writing(path):
            self.path.mkdir(parents=True, exist_ok=True)
            if self._cap:
                self._cap.admit(finished, path)
            else:
                finished.replace(path)

    def complain(self, message: str) -> None:
        if (now := time.monotonic()) - self._complained_at >= _COMPLAIN_EVERY_S:
            self._complained_at = now
            log.error("%s", message)

    def close(self) -> None:
        self._thread.shutdown()
        if self._failure:
            raise self._failure

    def _write(self, path: Path, write: Callable[[Path], object], held_bytes: int) -> None:
        partial = self.path / ".partial"  # One name, so that crashes leave no growing litter.
        try:
            with writing(path):
                self.path.mkdir(parents=True, exist_ok=True)
                write(partial)
            self.admit(partial, path)
            self.latest = path.name
        except Exception as error:
            with suppress(OSError):
                partial.unlink()
            if isinstance(error, OutputError) and self._cap is None:
                self._failure = error
            elif isinstance(error, OutputError):
                self.complain(str(error))
            else:
                cause = error.strerror if isinstance(error, av.FFmpegError) else repr(error)
                self.complain(f"Cannot make {path}: {cause}. Clips work best from H.264 and H.265.")
        finally:
            with self._changed:
                self._waiting_bytes -= held_bytes
                self._changed.notify_all()
