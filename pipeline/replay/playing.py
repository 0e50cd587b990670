"""Playing every source back: in this process, or on all cores where there is enough to share."""

import multiprocessing
import os
import signal
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, NamedTuple

from detectors.cores import usable_cores
from pipeline.errors import SourceError
from pipeline.history.about import described
from pipeline.replay.plan import Task
from pipeline.replay.playback import Playback, blank
from pipeline.results.record import SourceRecord
from pipeline.startup import collect_rarely
from sinks.errors import OutputError
from sinks.event import Event
from sinks.history import History
from sinks.store import Store

_FRAMES_A_PROCESS = 12_000
"""Fewer are played sooner than a process starts."""
_MOST_PROCESSES = 8
"""The one that stores their events keeps up with no more."""
_ENDED_EARLY = "One of the replay's processes ended early. Check the free memory, and replay again."


class Played(NamedTuple):
    events: list[Event]
    record: SourceRecord
    """The source's totals after them."""
    last: bool = False


def play(tasks: Sequence[Task], origin: Store, out: Path) -> Generator[Played, None, None]:
    """Each source's parts come in order, but those of several sources may take turns."""
    frames = sum(task.record.frames for task in tasks)
    count = min(usable_cores(), len(tasks), frames // _FRAMES_A_PROCESS, _MOST_PROCESSES)
    if count > 1:
        yield from _in_processes(_shares(tasks, count), origin.path.parent, out)
    else:
        for task in tasks:
            yield from _parts(task, origin, out)


def _parts(task: Task, origin: Store, out: Path) -> Iterator[Played]:
    record = blank(task.record)
    try:
        if task.settings is None:
            raise SourceError(task.record.error or "the run stored no tracks for it.")
        playback = Playback(task.record, task.settings, task.history, origin)
        record = playback.record
        about = playback.about | described(task.settings, playback.about["size"], playback.rules.shapes)
        place = os.path.relpath(task.history.origin.resolve(), out.resolve())
        History(out, record.name).describe(about | {"origin": place})
        for events in playback:
            yield Played(events, record)
    except SourceError as error:
        record.status, record.error = "failed", str(error)
    yield Played([], record, last=True)


def _shares(tasks: Sequence[Task], count: int) -> list[list[Task]]:
    """The longest first, each to the share that has the least."""
    shares: list[list[Task]] = [[] for _ in range(count)]
    frames = [0] * count
    for task in sorted(tasks, key=lambda task: -task.record.frames):
        least = frames.index(min(frames))
        shares[least].append(task)
        frames[least] += task.record.frames
    return shares


def _in_processes(shares: Sequence[Sequence[Task]], origin: Path, out: Path) -> Iterator[Played]:
    context, readers = multiprocessing.get_context("spawn"), list[Any]()
    with ExitStack() as ending:
        for share in shares:
            reader, writer = context.Pipe(duplex=False)
            readers.append(ending.enter_context(reader))
            with writer:
                (process := context.Process(target=_work, args=(share, origin, out, writer))).start()
            ending.callback(process.join)
            ending.callback(process.kill)
        while readers:
            ready: list[Any] = wait(readers)
            for reader in ready:
                try:
                    message = reader.recv()
                except (EOFError, OSError):
                    raise SourceError(_ENDED_EARLY) from None
                if isinstance(message, OutputError):
                    raise message
                if message is None:
                    readers.remove(reader)
                else:
                    yield message


def _work(tasks: Sequence[Task], origin: Path, out: Path, writer: Connection) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # The command decides when to stop.
        signal.signal(number, signal.SIG_IGN)
    collect_rarely()
    with suppress(BrokenPipeError):
        try:
            with Store(origin) as store:
                for task in tasks:
                    for played in _parts(task, store, out):
                        writer.send(played)
        except OutputError as error:
            writer.send(error)
        writer.send(None)
