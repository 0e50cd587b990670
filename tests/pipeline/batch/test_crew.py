"""Supervision, against scripted workers."""

import threading
from dataclasses import replace
from pathlib import Path

import pytest

from pipeline.analysis.models import Model
from pipeline.batch.crew import Crew, assignment
from pipeline.batch.messages import Ended, Failure
from pipeline.batch.transports import choosing, sizing
from pipeline.batch.transports.protocol import WorkerLostError
from pipeline.config.settings import Settings, SourceSettings
from pipeline.planning.planner import Job
from pipeline.results.batch import Batch
from pipeline.results.record import SourceRecord
from pipeline.streams.stream import RunContext
from sinks.errors import OutputError
from tests.footage import ColourDetector

MODEL = Model("colours", "colours", ColourDetector(), 0.25)


class Scripted:
    """A transport whose workers finish every file at once, except those named for a fault."""

    attempts = 2

    def __init__(self, size=1, slots=1, starts=lambda number: []):
        self.size, self.slots, self.starts, self.started = lambda: size, slots, starts, 0

    def start(self, number):
        self.started += 1
        return Link(lambda: self.starts(number))


class Link:
    def __init__(self, reply):
        self._reply = reply

    def send(self, orders):
        self._reply = lambda: self._outcome([task.job.record for task in orders.tasks])

    def receive(self, timeout_s):
        return self._reply()

    def close(self):
        pass

    def _outcome(self, records):
        names = [record.name for record in records]
        if "crash" in names:
            raise WorkerLostError("Bus error")
        if "frozen" in names:
            return None
        if "full" in names:
            return [Failure(OutputError("The disk is full.")), Ended("full")]
        return [m for r in records for m in (Batch([], replace(r, status="ok"), True), Ended(r.name))]


def context(hand_over=None, **settings):
    return RunContext(Settings(**settings), Path(), (), False, threading.Event(), hand_over)


def worked(transport, names):
    batches = []
    jobs = [
        Job(Path(name), SourceSettings(input=name), MODEL, SourceRecord(name, name, name)) for name in names
    ]
    with Crew(transport, context(batches.append), lambda _: None) as crew:
        crew.add([assignment(job, []) for job in jobs])
    assert len(batches) == len(names)
    return {batch.record.name: batch.record.error or batch.record.status for batch in batches}


def test_of_files_that_shared_a_lost_worker_only_the_guilty_one_fails():
    ends = worked(Scripted(slots=3), ["a", "crash", "b", "c"])
    assert "Bus error" in ends.pop("crash") and set(ends.values()) == {"ok"}


def test_a_worker_that_answers_no_more_is_replaced():
    ends = worked(Scripted(), ["frozen", "a"])
    assert "hung" in ends["frozen"] and ends["a"] == "ok"


def test_a_worker_that_gets_no_room_holds_up_nothing():
    transport = Scripted(size=2, starts=lambda number: [] if number else None)
    assert set(worked(transport, ["a", "b", "c"]).values()) == {"ok"}


def test_many_workers_do_each_file_once_and_are_kept():
    transport = Scripted(size=32)
    assert len(worked(transport, [str(number) for number in range(1000)])) == 1000
    assert transport.started <= 32


def test_workers_that_cannot_start_or_write_end_the_run():
    def broken(number):
        raise WorkerLostError("No module named 'pipeline'")

    with pytest.raises(OutputError, match=r"cannot start .*No module named"):
        worked(Scripted(size=2, starts=broken), ["a", "b"])
    with pytest.raises(OutputError, match="disk is full"):
        worked(Scripted(), ["full", "a"])


@pytest.mark.parametrize(
    ("files", "free_gb", "gpus", "expected"),
    [(1000, 64, 0, (16, 2)), (3, 64, 0, (3, 1)), (1000, 2, 0, (2, 2)), (1000, 64, 2, (8, 4))],
)
def test_32_cores_get_the_workers_that_files_memory_and_gpus_allow(
    monkeypatch, files, free_gb, gpus, expected
):
    monkeypatch.setattr(sizing, "usable_cores", lambda: 32)
    monkeypatch.setattr(sizing, "_free_bytes", lambda: free_gb * 10**9)
    monkeypatch.setattr(choosing, "_local_gpus", lambda _: [f"cuda:{index}" for index in range(gpus)])
    transport = choosing.choose(choosing.Demand(context(video=False), None, {}, files, alone=False))
    assert (transport.size(), transport.slots) == expected
