"""The threads that run streams: one for each camera, and a few that take the files in turn."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from detectors.cores import usable_cores
from pipeline.engine.camera_stream import CameraStream
from pipeline.engine.file_stream import FileStream, has_work, wanted_outputs
from pipeline.engine.plan import Job
from pipeline.engine.stream import RunContext, Stream
from pipeline.sources.files import VideoFile
from pipeline.sources.inputs import is_image
from sinks.evidence.cap import MediaCap
from sinks.evidence.folder import MEDIA_FOLDER

log = logging.getLogger(__name__)

_VIDEO_BY_DEFAULT_UP_TO_S = 3600
_MOST_FILES_AT_ONCE = 16
_MOST_CODEC_THREADS = 4


class Workers:
    def __init__(self, jobs: Sequence[Job], context: RunContext) -> None:
        self._context = context
        settings = context.settings
        files = [job for job in jobs if isinstance(job.location, Path)]
        lengths = {job.record.name: _length_s(job, settings.duration) for job in files}
        too_long = settings.video is None and sum(lengths.values()) > _VIDEO_BY_DEFAULT_UP_TO_S
        if too_long:
            log.warning(
                "Annotated video is off, as there is over an hour of footage. Add --video to have it."
            )
        outputs = [
            wanted_outputs(job, settings.video is not False and not too_long, settings.mot) for job in files
        ]
        work = [
            pair
            for pair in zip(files, outputs, strict=True)
            if has_work(*pair, settings.duration, context.out)
        ]
        if len(work) < len(files):
            log.info(
                "%d of %d files were already done in %s.", len(files) - len(work), len(files), context.out
            )

        cores = usable_cores()
        batch_size = max((getattr(job.model.detector, "batch_size", 1) for job, _ in work), default=1)
        at_once = min(len(work), max(cores, batch_size), _MOST_FILES_AT_ONCE)
        threads = min(max(1, cores // max(1, at_once)), _MOST_CODEC_THREADS)
        waiting: deque[Callable[[], Stream]] = deque(
            partial(FileStream, job, context, names, threads, at_once) for job, names in work
        )
        queues = [waiting] * at_once + [deque([camera]) for camera in _cameras(jobs, context)]
        self._threads = [
            threading.Thread(target=self._work, args=(queue,), name="source", daemon=True) for queue in queues
        ]
        for job in jobs:
            _ = job.model.pool  # Made here, so that threads do not race to make it.

        self._lengths_s = lengths
        self._total_s = sum(lengths[job.record.name] for job, _ in work) if len(files) == len(jobs) else None
        self._running: dict[str, Stream] = {}
        self._finished = (0, 0.0)
        self._progress_lock = threading.Lock()
        self.failure: BaseException | None = None

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    @property
    def busy(self) -> bool:
        return any(thread.is_alive() for thread in self._threads)

    def progress(self) -> tuple[int, float, float | None]:
        with self._progress_lock:
            frames, done_s = self._finished
            for name, stream in self._running.items():
                frames += stream.record.frames
                done_s += min(stream.record.duration_s, self._lengths_s.get(name, 0))
        return frames, done_s, self._total_s

    def _work(self, waiting: deque[Callable[[], Stream]]) -> None:
        try:
            while not self._context.stop.is_set():
                try:
                    make = waiting.popleft()
                except IndexError:
                    return
                self._run(make())
        except BaseException as error:  # The outputs failed, which ends the run for every source.
            self.failure = error
            self._context.stop.set()

    def _run(self, stream: Stream) -> None:
        name = stream.record.name
        with self._progress_lock:
            self._running[name] = stream
        stream.run()
        with self._progress_lock:
            del self._running[name]
            frames, done_s = self._finished
            self._finished = frames + stream.record.frames, done_s + self._lengths_s.get(name, 0)


def _cameras(jobs: Sequence[Job], context: RunContext) -> list[Callable[[], Stream]]:
    cameras = [job for job in jobs if not isinstance(job.location, Path)]
    folders = [context.out / MEDIA_FOLDER / job.record.name for job in cameras]
    cap = MediaCap(folders, context.settings.media_cap)
    for job in cameras:
        if job.record.complete:
            log.info("%s is a recording, and was already done in %s.", job.record.input, context.out)
    return [partial(CameraStream, job, context, cap) for job in cameras if not job.record.complete]


def _length_s(job: Job, limit_s: float | None) -> float:
    assert isinstance(job.location, Path)
    length_s = 0.0 if is_image(job.location) else VideoFile(job.location).stated_duration_s()
    return min(length_s, limit_s or length_s)
