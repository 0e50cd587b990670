"""What a run would do, and cost. Time and disk use are scaled up from a trial, which is then thrown away."""

import tempfile
import threading
import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from statistics import fmean

from detectors.protocol import Detector
from pipeline.batch.backlog import Assignment
from pipeline.batch.crew import Crew, assignment
from pipeline.batch.file_queue import VIDEO_BY_DEFAULT_UP_TO_S, limited, size_of_job, work_of
from pipeline.config.address import Address
from pipeline.config.settings import Settings
from pipeline.engine.outline import Outline
from pipeline.errors import UsageError
from pipeline.planning.planner import Job
from pipeline.planning.work import wanted_outputs
from pipeline.results.batch import Batch
from pipeline.results.record import SourceRecord
from pipeline.sources.inputs import is_image
from pipeline.streams.stream import RunContext
from sinks.store import Store

_TRIAL_S = 20.0
_LEAST_TRIALS = 6
_IMAGE_AS_S = 0.1
_COPIES_OF_AN_EVENT = 2.9
"""In `events.jsonl`, and in the store with its indexes."""
_BYTES_A_SOURCE = 2500


@dataclass(frozen=True)
class Entry:
    name: str
    input: str
    size: int
    length_s: float
    left_s: float | None
    """None where it is done."""
    error: str | None


@dataclass(frozen=True)
class Forecast:
    entries: list[Entry]
    out: Path | None
    video: bool
    workers: int
    tried_s: float
    time_s: float
    disk_bytes: int


def forecast(settings: Settings, config: Path | None = None, detector: Detector | None = None) -> Forecast:
    began_at = time.monotonic()
    limit_s = min(_TRIAL_S, settings.duration or _TRIAL_S)
    settings = settings.model_copy(update={"watch": False})
    outline = Outline(settings, config)
    if outline.has_cameras:
        raise UsageError(
            "--dry-run is for files, as a camera has no end. Try a camera with `scenewatch probe`."
        )
    with ExitStack() as resources:
        store = resources.enter_context(Store(outline.out)) if outline.out and outline.continues else None
        outline.plan(store, detector, resources)
        scratch = Path(resources.enter_context(tempfile.TemporaryDirectory(prefix="scenewatch-")))
        trials = _Trials(outline, settings.model_copy(update={"duration": limit_s}), scratch)
        with trials.crew:
            measured = trials.measure(outline.files)
            lengths = [limited(each.length_s or each.record.duration_s, settings) for each in measured]
            video = sum(lengths) <= VIDEO_BY_DEFAULT_UP_TO_S if settings.video is None else settings.video
            real = replace(trials.context, settings=settings, out=outline.out or scratch)
            unfinished = {job.record.name for job, _ in work_of(outline.files, video, real)}
            entries = [
                _entry(job, each, length_s, job.record.name in unfinished)
                for job, each, length_s in zip(outline.files, measured, lengths, strict=True)
            ]
            work = [
                (job, entry.left_s) for job, entry in zip(outline.files, entries, strict=True) if entry.left_s
            ]
            workers = min(trials.capacity, len(work))
            started_s = time.monotonic() - began_at
            tried_s, seconds_each, bytes_each = trials.rates(work, video, workers)
    left = [left_s for _, left_s in work]
    time_s = started_s + seconds_each * max(sum(left) / max(1, workers), *left, 0)
    disk_bytes = round(bytes_each * sum(left)) + _BYTES_A_SOURCE * len(work)
    return Forecast(entries, outline.out, video, workers, tried_s, time_s, disk_bytes)


def _entry(job: Job, measured: Assignment, length_s: float, unfinished: bool) -> Entry:
    record = job.record
    done_s = 0.0 if job.is_read else record.duration_s  # One that lacks an output is done again.
    left_s = max(length_s - done_s, _IMAGE_AS_S) if unfinished else None
    error = measured.record.error if measured.concluded else None
    assert not isinstance(job.location, Address)
    if unfinished and not (error or length_s or is_image(job.location)):
        error = "its header cannot be read"
    return Entry(record.name, record.input, size_of_job(job), length_s, 0.0 if error else left_s, error)


class _Trials:
    def __init__(self, outline: Outline, settings: Settings, scratch: Path) -> None:
        self.context = RunContext(settings, scratch, (), False, threading.Event(), self._count)
        transport = outline.transport(self.context)
        self.capacity = transport.size() * transport.slots
        self.crew = Crew(transport, self.context, lambda _: None)
        self._event_bytes: Counter[str] = Counter()

    def measure(self, jobs: Sequence[Job]) -> list[Assignment]:
        measured = [assignment(job, None) for job in jobs]
        self.crew.add([each for each in measured if not each.task.job.is_read])
        self.crew.wait()
        return measured

    def rates(
        self, work: Sequence[tuple[Job, float]], video: bool, workers: int
    ) -> tuple[float, float, float]:
        """The footage tried; and for each second of it, a busy worker's seconds and the bytes written."""
        if not work:
            return 0.0, 0.0, 0.0
        # Evenly spread through the footage, so that long files weigh more.
        ends_s = list(accumulate(left_s for _, left_s in work))
        # Together they take no more footage than the run would.
        affordable = int(ends_s[-1] / fmean(min(left_s, _TRIAL_S) for _, left_s in work) + 0.01)
        count = min(max(_LEAST_TRIALS, 2 * workers), affordable)
        picks = [work[bisect_left(ends_s, ends_s[-1] * (index + 0.5) / count)][0] for index in range(count)]
        tried = []
        for first in range(0, count, workers):  # Never more at once than the run would have.
            tried += self._run(picks[first : first + workers], first, video)
        # Each worker's first file also pays for compiling the model.
        warm = [each for each in tried[workers:] or tried if each.record.frames]
        footage_s = sum(max(each.record.duration_s, _IMAGE_AS_S) for each in warm)
        all_s = sum(max(each.record.duration_s, _IMAGE_AS_S) for each in tried if each.record.frames)
        if not warm:
            return 0.0, 0.0, 0.0
        written = sum(file.stat().st_size for file in self.context.out.rglob("*") if file.is_file())
        written += round(_COPIES_OF_AN_EVENT * self._event_bytes.total())
        distinct_s = sum({each.record.key: each.record.duration_s for each in tried}.values())
        return max(distinct_s, _IMAGE_AS_S), sum(each.busy_s for each in warm) / footage_s, written / all_s

    def _run(self, jobs: Sequence[Job], first: int, video: bool) -> list[Assignment]:
        tried = []
        for number, job in enumerate(jobs, first):
            record = SourceRecord(f"trial-{number}", job.record.input, job.record.key)
            record.every_frame = job.record.every_frame
            fresh = replace(job, record=record, checkpoint=None)
            tried.append(assignment(fresh, wanted_outputs(fresh, video, self.context.settings.mot)))
        self.crew.add(tried)
        self.crew.wait()
        return tried

    def _count(self, batch: Batch) -> None:
        events = (event for result in batch.results for event in result.events)
        self._event_bytes[batch.record.name] += sum(len(event.to_json()) for event in events)
