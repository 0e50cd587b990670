"""A run: sources on their own threads, and the caller's thread committing their results and passing them on."""

import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

from detectors.protocol import Detector
from pipeline.config.settings import Settings
from pipeline.engine.models import Models
from pipeline.engine.out_folder import claim, fixed_folder, new_folder
from pipeline.engine.plan import find_inputs, plan_jobs
from pipeline.engine.record import SourceRecord
from pipeline.engine.stream import Batch, RunContext
from pipeline.engine.workers import Workers
from pipeline.rules.protocol import Rule
from pipeline.sources.address import Address
from sinks.errors import OutputError
from sinks.event_log import EventLog
from sinks.result import FrameResult, Sink
from sinks.store import STORE_NAME, Store
from sinks.summary import write_summary

_SUMMARY_EVERY_S = 10.0
_RECORDS_EVERY_S = 2.0
_CAMERA_LOG_BYTES = 100_000_000


class Run:
    """Iterate over it for each frame's result, or call `wait`. Nothing is analysed until then."""

    def __init__(
        self,
        settings: Settings,
        config: Path | None = None,
        detector: Detector | None = None,
        rules: Sequence[Callable[[], Rule]] = (),
        sinks: Sequence[Sink] = (),
        images: bool = False,
    ) -> None:
        self._started_at = time.monotonic()
        self._wall_s: float | None = None
        self._sinks = sinks
        self._stop = threading.Event()
        self._begun = False
        self._broken: OutputError | None = None
        self._unsaved: dict[str, SourceRecord] = {}
        self._saved_at = self._summarised_at = self._started_at

        inputs = find_inputs(settings)
        self.has_cameras = any(isinstance(found.location, Address) for found in inputs)
        out = settings.out.expanduser() if settings.out else fixed_folder(inputs, config)
        with ExitStack() as resources:
            earlier = []
            if continuing := out is not None and (out / STORE_NAME).exists():
                assert out is not None
                resources.callback(claim(out).release)
                with Store(out) as store:
                    earlier = [SourceRecord.from_data(data) for data in store.records()]
            models = Models(
                settings, detector, earlier[0].model if earlier else None, not (earlier or self.has_cameras)
            )
            resources.callback(models.close)
            jobs = plan_jobs(inputs, models, earlier, out, settings.every_frame)

            self.out = out or new_folder()
            if not continuing:
                resources.callback(claim(self.out).release)
            self._model = jobs[0].model
            self._names = [job.record.name for job in jobs]
            self._records = {record.name: record for record in (*earlier, *(job.record for job in jobs))}
            self._store = resources.enter_context(Store(self.out, create=True))
            self._store.commit([], {job.record.name: job.record.to_data() for job in jobs})
            self._log = EventLog(self._store, _CAMERA_LOG_BYTES if self.has_cameras else None)
            resources.callback(self._log.close)
            resources.callback(self._write_summary)
            for sink in sinks:
                resources.callback(sink.close)

            cameras = sum(isinstance(job.location, Address) for job in jobs)
            self._batches: queue.Queue[Batch] = queue.Queue(8 + cameras * (1 if images else 16))
            context = RunContext(settings, self.out, rules, images, self._stop, self._batches.put)
            self._workers = Workers(jobs, context)
            self._resources = resources.pop_all()

    def __iter__(self) -> Iterator[FrameResult]:
        if self._begun:
            raise RuntimeError("A run can be iterated only once. Call scenewatch.run again.")
        self._begun = True
        self._workers.start()
        try:
            for result in self._committed_results():
                for sink in self._sinks:
                    sink.write(result)
                yield result
        finally:
            self.close()

    def wait(self) -> dict[str, Any]:
        """Run to the end, and return the summary."""
        for _ in self:
            pass
        return self.summary

    def stop(self) -> None:
        """Ask the run to finish its outputs and end. Safe from any thread, and from a signal handler."""
        self._stop.set()

    def close(self) -> None:
        """Stop, and wait until everything analysed so far is stored."""
        if self._wall_s is not None:
            return
        self._begun = True
        self.stop()
        with self._resources:
            try:
                for result in self._committed_results():
                    for sink in self._sinks:
                        sink.write(result)
            finally:
                while (
                    self._workers.busy
                ):  # The store or a sink failed: let the sources finish their own files.
                    with suppress(queue.Empty):
                        self._batches.get(timeout=0.05)
                self._wall_s = time.monotonic() - self._started_at
        if self._workers.failure:
            raise self._workers.failure

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def summary(self) -> dict[str, Any]:
        """The content of `summary.json`, as it stands."""
        return {
            "model": self._model.name,
            "runtime": self._model.runtime,
            "wall_s": round(self._wall_s or time.monotonic() - self._started_at, 2),
            "sources": [record.summary() for record in list(self._records.values())],
        }

    @property
    def ok(self) -> bool:
        """Whether every source of this run was processed."""
        return all(self._records[name].status in ("ok", "partial") for name in self._names)

    def progress(self) -> tuple[int, float, float | None]:
        """Frames and seconds of footage done, and the seconds expected in all, which cameras leave unknown."""
        return self._workers.progress()

    def _committed_results(self) -> Iterator[FrameResult]:
        while (busy := self._workers.busy) or not self._batches.empty():
            batches = []
            with suppress(queue.Empty):
                batches.append(self._batches.get(timeout=0.02 if busy else 0))
                while len(batches) < 1000:
                    batches.append(self._batches.get_nowait())
            self._commit(batches)
            yield from (result for batch in batches for result in batch.results)

    def _commit(self, batches: Sequence[Batch]) -> None:
        if self._broken:
            raise self._broken
        now = time.monotonic()
        events = [event for batch in batches for result in batch.results for event in result.events]
        self._unsaved |= {batch.record.name: batch.record for batch in batches}
        overdue = self._unsaved and now - self._saved_at > _RECORDS_EVERY_S
        try:
            if events or overdue or any(batch.last for batch in batches):
                self._store.commit(events, {name: record.to_data() for name, record in self._unsaved.items()})
                self._records |= self._unsaved
                self._unsaved, self._saved_at = {}, now
                self._log.catch_up()
            if now - self._summarised_at > _SUMMARY_EVERY_S:
                self._write_summary()
        except OutputError as error:
            # Later batches must not be stored either, or the events between would be missing for good.
            self._broken = error
            raise

    def _write_summary(self) -> None:
        write_summary(self.out, self.summary)
        self._summarised_at = time.monotonic()
