"""Draining a backlog to Kafka, and querying it: `python -m benchmarks.backlog`."""

import argparse
import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

import psutil

from benchmarks.data import WORK, machine
from benchmarks.process import SCENEWATCH
from sinks.event import Event, timestamp
from sinks.store import STORE_NAME, Store
from sinks.store.outbox import Outbox
from sinks.store.query import Filter, before_last, matching
from sinks.text.event_log import EventLog
from tests.servers.broker import Broker

START = datetime(2027, 1, 1, tzinfo=UTC)
TYPES = ("crossing", "zone_enter", "track")
SOURCES = [f"camera-{number}" for number in range(8)]


def _time(second: int) -> str:
    return timestamp(START + timedelta(seconds=second))


def fill(out: Path, count: int) -> None:
    """One event a second, with `frame` as its serial number."""
    dice = random.Random(0)
    events = (
        Event(
            dice.choice(TYPES), "gate", number, dice.choice(("car", "car", "truck")),
            [dice.randrange(1280) for _ in range(4)], {"direction": "down", "crossed_s": number - 0.125},
            str(uuid.uuid4()), dice.choice(SOURCES), _time(number), float(number), number,
        )
        for number in range(count)
    )  # fmt: skip
    out.mkdir(parents=True)
    with Store(out, create=True) as store:
        while page := list(islice(events, 20_000)):
            store.commit(page, {})
        EventLog(store).close()


def drain(out: Path, address: str, topic: str, count: int) -> None:
    with Store(out) as store:
        Outbox(store, "kafka").forget()
        started = time.perf_counter()
        command = [SCENEWATCH, "deliver", out, "--kafka", address, "--topic", topic]
        process = psutil.Popen(command, stderr=subprocess.DEVNULL)
        memory: dict[int, float] = {}
        while process.poll() is None:
            done = store.value("SELECT position FROM destinations") or 0
            if 0 < done < count:
                memory[10 * done // count] = process.memory_info().rss / 1e6
            time.sleep(0.1)
    wall_s = time.perf_counter() - started
    if process.returncode:
        sys.exit(f"scenewatch deliver gave status {process.returncode}.")
    print(f"Delivered {count:,} events in {wall_s:.1f} s, start-up included: {count / wall_s:,.0f} a second.")
    print(f"Memory after each tenth, MB: {' '.join(f'{megabytes:.0f}' for megabytes in memory.values())}")


def verify(broker: Broker, topic: str, count: int) -> None:
    newest: dict[bytes, int] = {}
    received = 0
    for record in broker.records(topic):
        number = json.loads(record.value)["frame"]
        if number <= newest.get(record.key, -1):
            sys.exit(f"Event {number} is repeated or out of order.")
        newest[record.key], received = number, received + 1
    if received != count:
        sys.exit(f"The topic holds {received:,} events, not {count:,}.")
    print("Read back: each event once, in order for each source.")


def query(out: Path, count: int) -> None:
    filters = {
        "no filter": Filter(),
        "source, type and class": Filter(SOURCES[:1], ["crossing"], ["truck"]),
        "source and a class with no match": Filter(SOURCES[:1], labels=["bus"]),
        "type and a class with no match": Filter(types=["crossing"], labels=["bus"]),
        "two sources": Filter(SOURCES[:2]),
        "source and an early hour": Filter(SOURCES[:1], since=_time(3600), until=_time(7200)),
        "all time": Filter(since=_time(0)),
        "a rule with no match": Filter(rules=["lane"]),
    }
    with Store(out) as store:
        for title, wanted in filters.items():
            for _ in range(2):  # The first fills the system's file cache.
                started = time.perf_counter()
                found = sum(map(len, matching(store, wanted, before_last(store, wanted, 100, count), count)))
            print(f"Newest {found:3} events by {title:33} {1000 * (time.perf_counter() - started):6.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("--keep", action="store_true", help="keep the generated store for the next run")
    arguments = parser.parse_args()
    count = arguments.events
    out = WORK / f"backlog-{count}"
    if not out.exists():
        fill(out, count)
    print(f"{machine()}. The store takes {(out / STORE_NAME).stat().st_size / count:.0f} bytes an event.")
    try:
        query(out, count)
        with tempfile.TemporaryDirectory() as scratch, Broker(scratch) as broker:
            topic = broker.create_topic()
            drain(out, broker.address, topic, count)
            verify(broker, topic, count)
    finally:
        if not arguments.keep:
            shutil.rmtree(out)


if __name__ == "__main__":
    main()
