"""A camera's annotated video, in segments. `NAME.mp4` is the latest; earlier ones join its media."""

import queue
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import copy
from datetime import UTC, datetime
from pathlib import Path

from sinks.errors import OutputError, writing
from sinks.event import timestamp
from sinks.evidence.folder import MediaFolder, time_stem
from sinks.result import FrameResult
from sinks.video.writer import AnnotatedVideo

_MOST_WAITING = 12


class Recording:
    """If encoding falls behind a `live` source, frames are left out of the video and analysis goes on."""

    def __init__(self, path: Path, folder: MediaFolder, segment_s: float, live: bool) -> None:
        self._path = path
        self._folder = folder
        self._segment_s = segment_s
        self._live = live
        self._video: AnnotatedVideo | None = None
        self._ends_s = float("-inf")
        self._waiting: queue.Queue[FrameResult | None] = queue.Queue(_MOST_WAITING)
        self._thread = threading.Thread(target=self._record, name="recording", daemon=True)
        self._thread.start()

    def write(self, result: FrameResult) -> None:
        if result.pixels is not None:
            with suppress(queue.Full):
                self._waiting.put(copy(result), block=not self._live)

    def close(self) -> None:
        if self._thread.is_alive():
            self._waiting.put(None)
            self._thread.join()

    def _record(self) -> None:
        for result in iter(self._waiting.get, None):
            with self._surviving():
                if result.media_s >= self._ends_s:
                    self._ends_s = result.media_s + self._segment_s
                    self._end_segment()
                    self._start_segment()
                if self._video:
                    self._video.write(result)
        with self._surviving():
            self._end_segment()

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        """A failure ends the segment, and the next one tries again."""
        try:
            yield
        except Exception as error:
            known = isinstance(error, OutputError)
            self._folder.complain(str(error) if known else f"Cannot record {self._path}: {error}.")
            with suppress(Exception):
                self._end_segment()

    def _end_segment(self) -> None:
        video, self._video = self._video, None
        if video:
            video.close()

    def _start_segment(self) -> None:
        with writing(self._path):
            if self._path.exists():  # Also the one that an earlier run left.
                ended = timestamp(datetime.fromtimestamp(self._path.stat().st_mtime, UTC))
                self._folder.admit(self._path, self._folder.path / f"{time_stem(ended)}-recording.mp4")
        self._video = AnnotatedVideo(self._path)
