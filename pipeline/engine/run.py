"""A run: sources work on their own threads, and the caller's thread commits and passes on their results."""

import math
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

from detectors.protocol import Detector
from pipeline.config.settings import Settings
from pipeline.engine.destinations import plan_routes
from pipeline.engine.ledger import Ledger
from pipeline.engine.models import Models
from pipeline.engine.out_folder import claim, fixed_folder, new_folder
from pipeline.engine.plan import Planner, find_inputs
from pipeline.engine.record import SourceRecord
from pipeline.engine.stream import Batch, RunContext
from pipeline.engine.workers import Workers
from pipeline.errors import UsageError
from pipeline.rules.protocol import Rule
from pipeline.sources.address import Address
from sinks.errors import OutputError
from sinks.result import FrameResult, Sink
from sinks.store import STORE_NAME, Store
from sinks.summary import write_summary

_SUMMARY_EVERY_S = 10.0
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
        self._summarised_at = -math.inf

        routes = plan_routes(settings, config)
        inputs = find_inputs(settings)
        self.has_cameras = any(isinstance(found.location, Address) for found in inputs)
        out = settings.out.expanduser() if settings.out else fixed_folder(inputs, config)
        with ExitStack() as resources:
            earlier = []
            if continuing := out is not None and (out / STORE_NAME).exists():
                assert out is not None
                resources.callback(claim(out).release)
                with Store(out, create=True) as store:
                    earlier = [SourceRecord.from_data(data) for data in store.records()]
            models = Models(
                settings, detector, earlier[0].model if earlier else None, not (earlier or self.has_cameras)
            )
            resources.callback(models.close)
            planner = Planner(settings, models, earlier, out)
            planner.name(inputs)
            jobs = [planner.job(found) for found in inputs]
            planner.warn_of_mixing(jobs)

            self.out = out or new_folder()
            if not continuing:
                resources.callback(claim(self.out).release)
                if (self.out / STORE_NAME).exists():
                    raise UsageError(f"Another process began {self.out} meanwhile. Run again to continue it.")
            self._model = jobs[0].model
            self._names = [job.record.name for job in jobs]
            records = {record.name: record for record in (*earlier, *(job.record for job in jobs))}
            self._ledger = Ledger(self.out, records, settings, routes, rotate=self.has_cameras)
            self._delivery = self._ledger.dispatch.summary()
            # Undone from the last to the first. The summary is whole before a long wait for delivery.
            resources.callback(self._ledger.close)
            if routes:
                resources.callback(self._write_summary)
            resources.callback(self._ledger.dispatch.close)
            resources.callback(self._write_summary)
            resources.callback(self._ledger.release_reserve)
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
            yield from self._committed_results()
        finally:
            self.close()

    def wait(self) -> dict[str, Any]:
        """Run to the end, and return the summary."""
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
            "runtime": self._model.runtime,
            "wall_s": round(self._wall_s or time.monotonic() - self._started_at, 2),
            "sources": [record.summary() for record in list(self._ledger.records.values())],
            "delivery": self._delivery,
            "error": self._error,
        }

    @property
    def ok(self) -> bool:
        """Whether every source of this run was processed, and every event delivered."""
        processed = all(self._ledger.records[name].status in ("ok", "partial") for name in self._names)
        return processed and self._ledger.dispatch.ok and not self._error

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
            if time.monotonic() - self._summarised_at > _SUMMARY_EVERY_S:
                self._write_summary()
        except OutputError as error:
            self._error = str(error)
            raise

    def _write_summary(self) -> None:
        self._summarised_at = time.monotonic()
        self._delivery = self._ledger.dispatch.summary()
        write_summary(self.out, self.summary)
