"""The files that wait for a worker, and those that are with one."""

import threading
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from pipeline.batch.messages import Task
from pipeline.results.record import SourceRecord
from sinks.store.database import Segment


@dataclass(slots=True, eq=False)
class Assignment:
    """A task, and what has become of it."""

    task: Task
    record: SourceRecord
    """As last handed over, which is where another worker would carry on."""
    checkpoint: bytes | None = None
    length_s: float | None = None
    segments: list[Segment] = field(default_factory=list)
    concluded: bool = False
    """Whether its last batch was handed over."""
    losses: int = 0
    """The workers that were lost while they had nothing else, since it last got further."""
    alone: bool = False
    """It was in a lost worker, so it gets the next one to itself."""
    runtime: str | None = None
    busy_s: float = 0.0


class Backlog:
    def __init__(self) -> None:
        self._waiting: deque[Assignment] = deque()
        self._taken: set[Assignment] = set()
        self._vacant = 0
        """Slots in workers that are starting or idle."""
        self._closed = self._abandoned = False
        self._changed = threading.Condition()
        self._emptied = threading.Event()
        self._emptied.set()

    def __len__(self) -> int:
        return len(self._waiting) + len(self._taken)

    @property
    def is_spent(self) -> bool:
        """Whether nothing waits, and nothing new will come."""
        return self._closed and not self._waiting

    def taken(self) -> list[Assignment]:
        with self._changed:
            return list(self._taken)

    def add(self, assignments: Iterable[Assignment]) -> None:
        with self._changed:
            self._waiting.extend(() if self._abandoned else assignments)
            self._announce()

    def close(self, abandon: bool = False) -> None:
        with self._changed:
            self._closed = True
            if abandon:
                self._abandoned = True
                self._waiting.clear()
            self._announce()

    def wait_until_empty(self, timeout_s: float) -> bool:
        return self._emptied.wait(timeout_s)

    def recruit(self, slots: int) -> bool:
        """Wait until another worker is needed, or with False until none ever will be. Then call `arrive`."""
        with self._changed:
            self._changed.wait_for(lambda: len(self._waiting) > self._vacant or (self._closed and not self))
            self._vacant += slots
            return bool(self._waiting)

    def arrive(self, slots: int) -> None:
        with self._changed:
            self._vacant -= slots
            self._changed.notify_all()

    def take(self, idle: bool) -> Assignment | None:
        """The next file. A worker that is `idle` waits for one, unless the backlog is spent."""
        with self._changed:
            if idle:
                self._vacant += 1
                self._changed.wait_for(lambda: self._waiting or self._closed)
                self._vacant -= 1
            if not self._waiting or (self._waiting[0].alone and not idle):
                return None
            self._taken.add(assignment := self._waiting.popleft())
            return assignment

    def release(self, assignment: Assignment, again: bool = False) -> None:
        with self._changed:
            self._taken.remove(assignment)
            if again and not self._abandoned:
                self._waiting.appendleft(assignment)
            if again or not self:
                self._announce()

    def _announce(self) -> None:
        (self._emptied.clear if self else self._emptied.set)()
        self._changed.notify_all()
