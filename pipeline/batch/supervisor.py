"""Keeping one worker fed, passing on what it finds, and replacing it when it is lost."""

import logging
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

from pipeline.batch.backlog import Assignment, Backlog
from pipeline.batch.messages import Ended, Failure, FilePart, LogLine, Measured, Message, Orders, Remote, Task
from pipeline.batch.transports.protocol import Link, Transport, WorkerLostError
from pipeline.batch.worker.lengths import guessed_length_s
from pipeline.batch.worker.shipping import belongings, receive
from pipeline.batch.worker.worker import hang_message
from pipeline.planning.fingerprint import size_of
from pipeline.planning.joining import past_crash
from pipeline.results.batch import Batch
from pipeline.streams.stream import RunContext
from sinks.errors import OutputError

log = logging.getLogger(__name__)

_TICK_S = 0.1
_SILENCE_WHEN_STOPPING_S = 10.0
_MOST_FAILED_STARTS = 3
_HANGS = "it hangs the decoder"


class _SilentError(WorkerLostError):
    """The whole process hangs, or cannot be reached."""


class Supervisor:
    def __init__(
        self,
        number: int,
        transport: Transport,
        backlog: Backlog,
        context: RunContext,
        on_end: Callable[[Assignment], None],
    ) -> None:
        self._number = number
        self._transport = transport
        self._backlog = backlog
        self._context = context
        self._on_end = on_end
        self._held: dict[str, Assignment] = {}
        self._failure: Exception | None = None
        self._failed_starts = 0
        self._remote = False

    def run(self) -> None:
        """Until no work is left. Raises only what ends the whole run."""
        try:
            while self._backlog.recruit(self._transport.slots):
                try:
                    with closing(self._transport.start(self._number)) as link:
                        if self._becomes_ready(link):
                            self._serve(link)
                except WorkerLostError as lost:
                    self._recover(lost)
        finally:
            for assignment in self._held.values():
                self._backlog.release(assignment)
        if self._failure:
            raise self._failure

    def _becomes_ready(self, link: Link) -> bool:
        """A cluster may have no room for it, so it takes no file until then."""
        try:
            while (greeting := link.receive(_TICK_S)) is None:
                if self._backlog.is_spent:
                    return False
        except WorkerLostError as lost:
            self._failed_starts += 1
            if self._failed_starts >= _MOST_FAILED_STARTS:
                raise OutputError(
                    f"A worker cannot start ({lost}). Check that each machine has free memory, and the same "
                    "Scenewatch as this one, then run the same command again."
                ) from lost
            return False
        finally:
            self._backlog.arrive(self._transport.slots)
        self._failed_starts, self._remote = 0, Remote() in greeting
        return True

    def _serve(self, link: Link) -> None:
        sound = True
        while (tasks := self._more_tasks() if sound else []) or self._held:
            link.send(Orders(tasks, self._context.stop.is_set()))
            for message in self._reply(link):
                self._handle(message)
                sound = sound and not (isinstance(message, Ended) and message.stuck)

    def _more_tasks(self) -> list[Task]:
        tasks = []
        while len(self._held) < self._transport.slots and not any(a.alone for a in self._held.values()):
            if self._context.stop.is_set():
                self._backlog.close(abandon=True)
            if (assignment := self._backlog.take(idle=not self._held)) is None:
                break
            self._held[assignment.record.name] = assignment
            tasks.append(self._task(assignment))
        return tasks

    def _task(self, assignment: Assignment) -> Task:
        """From where the last worker left off, if there was one."""
        job = replace(assignment.task.job, record=assignment.record, checkpoint=assignment.checkpoint)
        task = replace(assignment.task, job=job, careful=assignment.alone and bool(job.segments))
        if self._remote and task.outputs is not None:
            files = belongings(self._context.out, job.record.name, task.outputs, bool(job.checkpoint))
            return replace(task, belongings=files)
        return task

    def _reply(self, link: Link) -> list[Message]:
        """Waits are counted, not timed, so that a suspended machine wakes with its workers."""
        hang_s, silent_s = self._context.settings.hang_s, 0.0
        while (reply := link.receive(_TICK_S)) is None:
            silent_s += _TICK_S
            if silent_s > (_SILENCE_WHEN_STOPPING_S if self._context.stop.is_set() else hang_s):
                raise _SilentError(f"silent for {hang_s:g} s")
        return reply

    def _handle(self, message: Message) -> None:
        match message:
            case Batch() if assignment := self._held.get(message.record.name):
                if message.record.frames > assignment.record.frames:
                    assignment.losses = 0
                assignment.record, assignment.concluded = message.record, message.last
                assignment.segments += message.segments
                if message.checkpoint is not None:
                    assignment.checkpoint = message.checkpoint or None
                self._context.hand_over(message)
            case Measured() if assignment := self._held.get(message.name):
                assignment.length_s = message.length_s
            case Ended() if assignment := self._held.get(message.name):
                assignment.runtime, assignment.busy_s = message.runtime, message.busy_s
                if not (message.stuck and message.error and self._goes_past(assignment, _HANGS)):
                    self._end(assignment, message.error)
            case FilePart():
                receive(message, self._context.out)
            case LogLine():
                logging.getLogger(message.logger).log(message.level, "%s", message.text)
            case Failure():  # The worker's other files still get to finish their outputs.
                self._failure = self._failure or message.error
                self._context.stop.set()

    def _recover(self, lost: WorkerLostError) -> None:
        held = list(self._held.values())
        for assignment in held:
            assignment.losses += len(held) == 1
            assignment.alone = True
            if assignment.concluded or self._context.stop.is_set():
                self._end(assignment, None)
            elif assignment.losses < self._transport.attempts:
                log.warning("%s: its worker was lost (%s). Trying again.", assignment.record.input, lost)
                self._backlog.release(self._held.pop(assignment.record.name), again=True)
            elif isinstance(lost, _SilentError):
                if not self._goes_past(assignment, _HANGS):
                    self._end(assignment, hang_message(self._context.settings.hang_s))
            elif not self._goes_past(assignment, f"it crashes the decoder ({lost})"):
                remedy = "Export the file again as H.264."
                self._end(assignment, f"it crashed {assignment.losses} workers ({lost}). {remedy}")

    def _goes_past(self, assignment: Assignment, problem: str) -> bool:
        """Have a joined source tried again, with less of the segment at fault."""
        job = assignment.task.job
        known = [*reversed(assignment.segments), *job.reached]
        if assignment.task.outputs is None or not (
            record := past_crash(assignment.record, job.segments, known, problem)
        ):
            return False
        log.warning("%s: %s. Carrying on past it.", job.segments[record.segments], problem)
        assignment.record, assignment.losses, assignment.alone = record, 0, True
        self._backlog.release(self._held.pop(record.name), again=True)
        return True

    def _end(self, assignment: Assignment, error: str | None) -> None:
        task = assignment.task
        if error and task.outputs is None and task.job.segments:  # Analysis will tell which is at fault.
            assignment.length_s = guessed_length_s(sum(map(size_of, task.job.segments)))
        elif error:
            log.error("%s: %s", assignment.record.input, error)
            assignment.record = replace(assignment.record, status="failed", error=error)
            assignment.concluded = True
            self._context.hand_over(Batch([], assignment.record, last=True))
        self._on_end(assignment)
        self._backlog.release(self._held.pop(assignment.record.name))
