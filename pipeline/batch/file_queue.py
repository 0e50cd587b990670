"""A run's files: which have work left, what they write, and how far they have come."""

import logging
import threading
from collections.abc import Sequence

from pipeline.batch.backlog import Assignment
from pipeline.batch.crew import Crew, assignment
from pipeline.batch.transports.protocol import Transport
from pipeline.batch.watch import Watcher
from pipeline.config.address import Address
from pipeline.config.settings import Settings
from pipeline.planning.fingerprint import size_of
from pipeline.planning.planner import Job
from pipeline.planning.work import has_work, wanted_outputs
from pipeline.results.batch import Batch
from pipeline.streams.stream import RunContext

log = logging.getLogger(__name__)

VIDEO_BY_DEFAULT_UP_TO_S = 3600
_MEASURED_AT_ONCE = 64


def limited(length_s: float, settings: Settings) -> float:
    return min(length_s, settings.duration or length_s)


def work_of(jobs: Sequence[Job], video: bool, context: RunContext) -> list[tuple[Job, list[str]]]:
    """The jobs that have any, each with its outputs."""
    settings = context.settings
    pairs = ((job, wanted_outputs(job, video, settings.mot)) for job in jobs)
    return [pair for pair in pairs if has_work(*pair, settings.duration, context.out)]


def size_of_job(job: Job) -> int:
    assert not isinstance(job.location, Address)
    return sum(map(size_of, job.segments or [job.location]))


class FileQueue:
    def __init__(
        self, jobs: Sequence[Job], transport: Transport, context: RunContext, watcher: Watcher | None
    ) -> None:
        self.runtimes: set[str] = set()
        self._jobs = jobs
        self._every_result = True
        self._context = context
        self._watcher = watcher
        self._crew = Crew(transport, context, self._ended)
        self._lengths_s: dict[str, float] = {}
        self._failed: set[str] = set()
        self._sizes: dict[str, int] = {}
        self._total_bytes = 0
        self._finished = (0, 0.0, 0)
        """Frames, seconds and bytes."""
        self._counting = threading.Lock()

    def spare_results(self) -> None:
        """Before the start: nobody will read the results without events, so workers need not send them."""
        self._every_result = False

    def run(self) -> None:
        with self._crew:
            if self._watcher:
                self._watch(self._watcher)
                return
            video = self._context.settings.video
            video = self._is_short() if video is None else video
            jobs = [job for job in self._jobs if job.record.name not in self._failed]
            if done := len(jobs) - self._queue(jobs, video):
                log.info("%d of %d files were already done in %s.", done, len(self._jobs), self._context.out)

    def progress(self) -> tuple[int, float, float | None]:
        """Frames and seconds done, and the seconds in all, judged by the share of bytes that is done."""
        with self._counting:
            frames, done_s, done_bytes = self._finished
            share_bytes = float(done_bytes)
            for running in self._crew.backlog.taken():
                if (record := running.record).name in self._sizes:
                    frames, done_s = frames + record.frames, done_s + record.duration_s
                    share_bytes += self._sizes[record.name] * self._share_done(running)
        known = share_bytes and not self._watcher
        return frames, done_s, done_s * self._total_bytes / share_bytes if known else None

    def _share_done(self, running: Assignment) -> float:
        if length_s := limited(running.length_s or 0, self._context.settings):
            return min(1, running.record.duration_s / length_s)
        return running.record.segments / (len(running.task.job.segments) or 1)

    def _is_short(self) -> bool:
        """Reads only as many headers as it takes to know."""
        settings = self._context.settings
        total_s = sum(limited(job.record.duration_s, settings) for job in self._jobs if job.is_read)
        unknown = [job for job in self._jobs if not job.is_read]
        while unknown and total_s <= VIDEO_BY_DEFAULT_UP_TO_S and not self._context.stop.is_set():
            measured = [assignment(job, None) for job in unknown[-_MEASURED_AT_ONCE:]]
            del unknown[-_MEASURED_AT_ONCE:]
            self._crew.add(measured)
            self._crew.wait()
            total_s += sum(limited(each.length_s or 0, settings) for each in measured)
        if total_s > VIDEO_BY_DEFAULT_UP_TO_S:
            log.warning(
                "Annotated video is off, as there is over an hour of footage. Add --video to have it."
            )
        return total_s <= VIDEO_BY_DEFAULT_UP_TO_S

    def _queue(self, jobs: Sequence[Job], video: bool) -> int:
        work = work_of(jobs, video, self._context)
        sizes = {job.record.name: size_of_job(job) for job, _ in work}
        with self._counting:
            self._sizes |= sizes
            self._total_bytes += sum(sizes.values())
        # Large files go first, or the last would run alone. Those of like size keep their order.
        work.sort(key=lambda pair: -sizes[pair[0].record.name].bit_length())
        self._crew.add(
            [
                assignment(job, names, self._lengths_s.pop(job.record.name, None), self._every_result)
                for job, names in work
            ]
        )
        return len(work)

    def _watch(self, watcher: Watcher) -> None:
        video, stop = bool(self._context.settings.video), self._context.stop
        if self._context.settings.video is None:
            log.info("Annotated video is off, as a watched folder has no end. Add --video to have it.")
        while not stop.is_set():
            with self._counting:
                busy = set(self._sizes)
            jobs = watcher.finished_files(busy)
            for job in jobs:
                self._context.hand_over(Batch([], job.record))
            self._queue(jobs, video)
            if self._crew.wait(watcher.pause_s):
                stop.wait(watcher.pause_s)

    def _ended(self, ended: Assignment) -> None:
        record = ended.record
        if ended.task.outputs is None:
            self._lengths_s[record.name] = ended.length_s or 0.0
            if ended.concluded:
                self._failed.add(record.name)
            return
        if self._watcher:
            self._watcher.remember(record, ended.checkpoint, ended.segments)
        with self._counting:
            frames, done_s, done_bytes = self._finished
            size = self._sizes.pop(record.name)
            self._finished = frames + record.frames, done_s + record.duration_s, done_bytes + size
            if ended.runtime and ended.runtime not in self.runtimes:
                self.runtimes = self.runtimes | {ended.runtime}
                if len(self.runtimes) > 1:
                    log.warning(
                        "Workers differ in their arithmetic (%s), so scores differ slightly. "
                        "--precision f32 makes them alike.", ", ".join(sorted(self.runtimes)),
                    )  # fmt: skip
