"""A run: sources work on their own threads, and the caller's thread commits and passes on their results."""

import logging
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

from detectors.protocol import Detector
from pipeline.batch.file_queue import FileQueue
from pipeline.batch.watch import Watcher
from pipeline.config.settings import Settings
from pipeline.engine.outline import Outline
from pipeline.engine.workers import Workers
from pipeline.errors import UsageError
from pipeline.planning.planner import Job
from pipeline.results.batch import Batch
from pipeline.results.destinations import plan_routes
from pipeline.results.folder import claim, new_folder
from pipeline.results.ledger import Ledger
from pipeline.results.record import SourceRecord
from pipeline.rules.protocol import Rule
from pipeline.streams.stream import RunContext
from sinks.errors import OutputError
from sinks.report import write_report
from sinks.result import FrameResult, Sink
from sinks.store import STORE_NAME, Store
from sinks.text.summary import write_summary

log = logging.getLogger(__name__)

_SUMMARY_EVERY_S = 10.0
_SUMMARY_SHARE = 0.005
"""Of the time. The summary of a large archive is written less often."""
_MOST_BATCHES_A_COMMIT = 1000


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
        self._committed: deque[FrameResult] = deque()
        self._error: str | None = None
        self._summary_due_at = 0.0
        self.latest: dict[str, FrameResult] = {}
        """The newest stored result of each source in progress."""

        routes = plan_routes(settings, config)
        outline = Outline(settings, config)
        self.has_cameras, self.watches = outline.has_cameras, settings.watch
        with ExitStack() as resources:
            with ExitStack() as planning:
                store = None
                if outline.out and outline.continues:
                    resources.callback(claim(outline.out).release)
                    store = planning.enter_context(Store(outline.out, create=True))
                outline.plan(store, detector, resources)

            self.out = outline.out or new_folder()
            self._batches: queue.Queue[Batch] = queue.Queue(8 + len(outline.cameras) * (1 if images else 16))
            context = RunContext(settings, self.out, rules, images, self._stop, self._batches.put)
            self._watcher = Watcher(settings, outline.planner) if settings.watch else None
            self._files = None
            if outline.files or self._watcher:
                transport = outline.transport(context)
                self._files = FileQueue(outline.files, transport, context, self._watcher)

            if not outline.continues:
                resources.callback(claim(self.out).release)
                if (self.out / STORE_NAME).exists():
                    raise UsageError(f"Another process began {self.out} meanwhile. Run again to continue it.")
            self._model = outline.jobs[0].model if outline.jobs else next(iter(outline.used.values()))
            self._jobs = {job.record.name: job for job in outline.jobs}
            self._skipped = outline.skipped.summary()
            records = {
                record.name: record for record in (*outline.earlier, *(job.record for job in outline.jobs))
            }
            self._ledger = Ledger(self.out, records, settings, routes, rotate=self.has_cameras)
            self._delivery = self._ledger.dispatch.summary()
            # Undone from the last to the first. The summary is whole before a long wait for delivery.
            resources.callback(self._ledger.close)
            if routes:
                resources.callback(self._write_summary)
            resources.callback(self._ledger.dispatch.close)
            resources.callback(self._write_report)
            resources.callback(self._write_summary)
            resources.callback(self._ledger.release_reserve)
            for sink in sinks:
                resources.callback(sink.close)

            self._workers = Workers(outline.cameras, self._files, context)
            self.cameras = self._workers.cameras
            self._resources = resources.pop_all()

    def __iter__(self) -> Iterator[FrameResult]:
        if self._begun:
            raise RuntimeError("A run can be iterated only once. Call scenewatch.run again.")
        self._begun = True
        self._workers.start()
        try:
            yield from self._committed_results()
        finally:
            self.close()

    def wait(self) -> dict[str, Any]:
        """Run to the end, and return the summary."""
        if self._files and not self._sinks:
            self._files.spare_results()
        for _ in self:
            pass
        return self.summary

    def stop(self, deliver: bool = True) -> None:
        """Ask the run to finish its outputs and end. Safe from any thread, and from a signal handler.

        Without `deliver`, undelivered events are left in the store at once.
        """
        if not deliver:
            self._ledger.dispatch.abandon()
        self._stop.set()

    def close(self) -> None:
        """Stop, and wait until everything analysed so far is stored."""
        if self._wall_s is not None:
            return
        self._begun = True
        self.stop()
        with self._resources:
            try:
                for _ in self._committed_results():
                    pass
            finally:
                # If the store or a sink failed, the sources must still finish their own files.
                while self._workers.busy:
                    with suppress(queue.Empty):
                        self._batches.get(timeout=0.05)
                self._wall_s = time.monotonic() - self._started_at
                if isinstance(self._workers.failure, OutputError):
                    self._error = self._error or str(self._workers.failure)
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
            "runtime": ", ".join(sorted((self._files and self._files.runtimes) or [self._model.runtime])),
            "wall_s": round(self._wall_s or time.monotonic() - self._started_at, 2),
            "sources": [record.summary() for record in list(self._ledger.records.values())],
            "skipped": self._skipped,
            "delivery": self._delivery,
            "error": self._error,
        }

    @property
    def ok(self) -> bool:
        """Whether every source of this run was processed, and every event delivered."""
        processed = all(self.records[name].status in ("ok", "partial") for name in self._jobs)
        if self._watcher:  # A stop is its normal end.
            statuses = {self.records[name].status for name in self._watcher.jobs if name in self.records}
            processed = processed and "failed" not in statuses and not self._watcher.refused
        return processed and self._ledger.dispatch.ok and not self._error

    @property
    def jobs(self) -> Mapping[str, Job]:
        """By name. Safe from any thread."""
        return self._jobs | self._watcher.jobs if self._watcher else self._jobs

    @property
    def records(self) -> Mapping[str, SourceRecord]:
        """By name, as last stored. Copy it before looping over it on another thread."""
        return self._ledger.records

    def progress(self) -> tuple[int, float, float | None]:
        """Frames and seconds of footage done, and the seconds expected in all (unknown with cameras)."""
        return self._workers.progress()

    def _committed_results(self) -> Iterator[FrameResult]:
        """Each is yielded once it is stored and the caller's sinks have had it."""
        while (busy := self._workers.busy) or not self._batches.empty() or self._committed:
            if not self._committed:
                self._commit(self._take_batches(wait_s=0.02 if busy else 0))
            while self._committed:
                result = self._committed.popleft()
                for sink in self._sinks:
                    sink.write(result)
                yield result

    def _take_batches(self, wait_s: float) -> list[Batch]:
        batches = []
        with suppress(queue.Empty):
            batches.append(self._batches.get(timeout=wait_s))
            while len(batches) < _MOST_BATCHES_A_COMMIT:
                batches.append(self._batches.get_nowait())
        return batches

    def _commit(self, batches: Sequence[Batch]) -> None:
        try:
            self._ledger.commit(batches)
            self._committed.extend(result for batch in batches for result in batch.results)
            for batch in batches:
                if batch.last:
                    self.latest.pop(batch.record.name, None)
                elif batch.results:
                    self.latest[batch.record.name] = batch.results[-1]
            if time.monotonic() >= self._summary_due_at:
                self._write_summary()
        except OutputError as error:
            self._error = str(error)
            raise

    def _write_report(self) -> None:
        """It can be made again from the store at any time, so its failure is not the run's."""
        try:
            if not self._error:  # What little room a full disk has left is for delivery.
                write_report(self.out)
        except Exception as error:
            log.error("The results are whole, but have no report: %s", error)
            log.debug("The failure in full:", exc_info=True)

    def _write_summary(self) -> None:
        began_at, began_cpu_s = time.monotonic(), time.thread_time()
        self._delivery = self._ledger.dispatch.summary()
        write_summary(self.out, self.summary)
        self._summary_due_at = began_at + max(
            _SUMMARY_EVERY_S, (time.thread_time() - began_cpu_s) / _SUMMARY_SHARE
        )
