"""The threads that a run works on: one for each camera, and one that sees to the files."""

import logging
import threading
from collections.abc import Callable, Sequence

from pipeline.batch.file_queue import FileQueue
from pipeline.planning.planner import Job
from pipeline.streams.camera_stream import CameraStream
from pipeline.streams.stream import RunContext
from sinks.evidence.cap import MediaCap
from sinks.evidence.folder import MEDIA_FOLDER

log = logging.getLogger(__name__)


class Workers:
    def __init__(self, cameras: Sequence[Job], files: FileQueue | None, context: RunContext) -> None:
        self.cameras = _streams(cameras, context)
        self.failure: BaseException | None = None
        self._files = files
        self._stop = context.stop
        work = [camera.run for camera in self.cameras.values()] + ([files.run] if files else [])
        self._threads = [
            threading.Thread(target=self._work, args=(run,), name="source", daemon=True) for run in work
        ]
        for job in cameras:
            _ = job.model.pool  # Made here, so that threads do not race to make it.

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    @property
    def busy(self) -> bool:
        return any(thread.is_alive() for thread in self._threads)

    def progress(self) -> tuple[int, float, float | None]:
        frames, done_s, total_s = self._files.progress() if self._files else (0, 0.0, None)
        frames += sum(camera.record.frames for camera in self.cameras.values())
        return frames, done_s, None if self.cameras else total_s

    def _work(self, run: Callable[[], None]) -> None:
        try:
            if not self._stop.is_set():
                run()
        except BaseException as error:  # The outputs failed, which ends the run for every source.
            self.failure = error
            self._stop.set()


def _streams(cameras: Sequence[Job], context: RunContext) -> dict[str, CameraStream]:
    folders = [context.out / MEDIA_FOLDER / job.record.name for job in cameras]
    cap = MediaCap(folders, context.settings.media_cap)
    for job in cameras:
        if job.record.complete:
            log.info("%s is a recording, and was already done in %s.", job.record.input, context.out)
    return {job.record.name: CameraStream(job, context, cap) for job in cameras if not job.record.complete}
