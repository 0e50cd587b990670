"""As many supervised workers as there is room and work for."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Self

from pipeline.batch.backlog import Assignment, Backlog
from pipeline.batch.messages import Task
from pipeline.batch.supervisor import Supervisor
from pipeline.batch.transports.protocol import Transport
from pipeline.planning.planner import Job
from pipeline.streams.stream import RunContext

log = logging.getLogger(__name__)

_TICK_S = 0.05
_RESIZE_EVERY_S = 2.0
_PATIENCE_S = 60.0


def assignment(
    job: Job, outputs: list[str] | None, length_s: float | None = None, every_result: bool = False
) -> Assignment:
    """Of a job that can travel: a worker has its own copy of the model, and its own working directory."""
    location = job.location.absolute() if isinstance(job.location, Path) else job.location
    model = replace(job.model, detector=None)  # type: ignore[arg-type]
    job = replace(
        job, location=location, model=model, segments=tuple(path.absolute() for path in job.segments)
    )
    return Assignment(Task(job, outputs, length_s, every_result), job.record, job.checkpoint, length_s)


class Crew:
    """Used from one thread. Leaving its `with` waits for the work, and raises whatever ended the run."""

    def __init__(
        self, transport: Transport, context: RunContext, on_end: Callable[[Assignment], None]
    ) -> None:
        """`on_end` is called on the supervisors' threads."""
        self.backlog = Backlog()
        self._transport = transport
        self._context = context
        self._on_end = on_end
        self._threads: list[threading.Thread] = []
        self._failure: BaseException | None = None
        self._sized_at = 0.0
        self._unserved_s = 0.0

    def add(self, assignments: Iterable[Assignment]) -> None:
        self.backlog.add(assignments)
        self._resize()

    def wait(self, timeout_s: float | None = None) -> bool:
        """Until every file has ended, which gives True, or for at most this long."""
        deadline = None if timeout_s is None else time.monotonic() + timeout_s
        while not self.backlog.wait_until_empty(_TICK_S):
            if self._context.stop.is_set():
                self.backlog.close(abandon=True)
            elif time.monotonic() - self._sized_at > _RESIZE_EVERY_S:
                self._resize()
                self._mention_waiting()
            if deadline and time.monotonic() > deadline:
                return False
        return True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failed: type[BaseException] | None, *_: object) -> None:
        if failed:
            self._context.stop.set()
        self.backlog.close()
        self.wait()
        for thread in self._threads:
            thread.join()
        if self._failure and not failed:
            raise self._failure

    def _resize(self) -> None:
        self._sized_at = time.monotonic()
        for number in range(len(self._threads), min(self._transport.size(), len(self.backlog))):
            supervisor = Supervisor(number, self._transport, self.backlog, self._context, self._on_end)
            thread = threading.Thread(
                target=self._supervise, args=(supervisor,), name="supervisor", daemon=True
            )
            self._threads.append(thread)
            thread.start()

    def _supervise(self, supervisor: Supervisor) -> None:
        try:
            supervisor.run()
        except BaseException as error:
            self._failure = self._failure or error
            self._context.stop.set()
            self.backlog.close(abandon=True)

    def _mention_waiting(self) -> None:
        self._unserved_s = 0.0 if self.backlog.taken() else self._unserved_s + _RESIZE_EVERY_S
        if self._unserved_s == _PATIENCE_S:
            log.warning(
                "Files wait, but no worker has started. On a cluster, `ray status` shows what is free."
            )
