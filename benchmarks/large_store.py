"""Results folders of made-up events, kept for the benchmarks: `python -m benchmarks.large_store NAME...`."""

import math
import random
import shutil
import sys
import uuid
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial, reduce
from heapq import merge
from itertools import islice
from pathlib import Path

from benchmarks.data import WORK
from pipeline.config.settings import SourceSettings
from pipeline.results.record import SourceRecord
from pipeline.rules.tally import Tally
from sinks.event import Event, timestamp
from sinks.history import History
from sinks.store import Store

START = datetime(2027, 3, 1, tzinfo=UTC)
_CLASSES = ["car"] * 14 + ["truck"] * 3 + ["bus", "motorcycle"]
_Timed = Iterator[tuple[float, Event]]


def fill(
    folder: Path, events: int = 1_000_000, cameras: int = 4, days: float = 30, tracks: bool = True
) -> None:
    """Road cameras with rush hours, speeds, incidents, fog and outages. The last also watches machines."""
    span_s = days * 86_400
    names = [f"camera-{number + 1}" for number in range(cameras)]
    streams = [_camera(name, events / cameras, span_s, name == names[-1], tracks) for name in names]
    stream = islice(merge(*streams, key=lambda event: event.media_s or 0), events)
    with Store(folder, create=True, durable=False) as store:
        while batch := list(islice(stream, 20_000)):
            store.commit(batch, {})
            span_s = batch[-1].media_s or 0
        sizes = {"frames": round(span_s * 25), "duration_s": span_s, "width": 1280, "height": 720}
        records = {
            name: SourceRecord(name, f"rtsp://{name}.example/main", f"camera {name}", "yolo11n").to_data()
            | sizes
            | {"status": "ok", "camera": {"state": "online"}}
            for name in names
        }
        store.commit([], records)
    for name in names:
        _describe(folder, name, SourceSettings(input=f"rtsp://{name}.example/main"))


def fill_archive(folder: Path, files: int = 10_000) -> None:
    """Five-minute files of 100 events each, from one line and 100 zones. One in ten has no known start."""
    dice, settings = random.Random(0), SourceSettings(input="/footage")
    with Store(folder, create=True, durable=False) as store:
        for first in range(0, files, 200):
            made = [_file(dice, number) for number in range(first, min(first + 200, files))]
            events = [event for _, own in made for event in own]
            store.commit(events, {record.name: record.to_data() for record, _ in made})
            for record, _ in made:
                _describe(folder, record.name, settings)


def _file(dice: random.Random, number: int) -> tuple[SourceRecord, list[Event]]:
    start, box = START + timedelta(minutes=5 * number), [600, 330, 690, 400]
    name = f"gate-{start:%Y%m%d-%H%M}"
    happened = [Event("visibility", data={"band": "clear", "score": 0.9})]
    for track in range(25):
        label, zone = dice.choice(_CLASSES), f"bay-{dice.randrange(100)}"
        happened += [
            Event("crossing", "gate", track, label, box, {"direction": dice.choice(["down", "up"])}),
            Event("zone_enter", zone, track, label, box, {"occupancy": 1}),
            Event("zone_exit", zone, track, label, box, {"occupancy": 0, "duration_s": 3.0}),
            Event("track", None, track, label, box, {"first_s": 0.0, "last_s": 9.0, "confidence": 0.8}),
        ]
    events = [
        replace(
            event,
            id=str(uuid.UUID(int=dice.getrandbits(128))),
            source=name,
            time=timestamp(start + timedelta(seconds=3 * index)) if number % 10 else None,
            media_s=3.0 * index,
            frame=75 * index,
        )
        for index, event in enumerate(happened[:100])
    ]
    path = f"/footage/{name}.mp4"
    record = SourceRecord(name, path, path, "yolo11n", status="ok", complete=True, last_time=events[-1].time)
    record.frames, record.duration_s, record.width, record.height = 7500, 300.0, 1280, 720
    record.tally = reduce(Tally.plus, events, Tally().listing({}, (f"bay-{bay}" for bay in range(100))))
    return record, events


def _describe(folder: Path, name: str, settings: SourceSettings) -> None:
    about = {"size": [1280, 720], "shapes": [], "settings": settings.model_dump(mode="json")}
    History(folder, name).describe(about)


def _camera(name: str, events: float, span_s: float, machines: bool, tracks: bool) -> Iterator[Event]:
    dice = random.Random(name)
    parts = [_traffic(dice, events / (1 + tracks) / span_s, tracks), _weather(dice), _incidents(dice)]
    parts += [_machine(dice, number) for number in (1, 2, 3) if machines]
    outages = [(at := dice.uniform(0.1, 0.9) * span_s, at + dice.uniform(0.001, 0.02) * span_s)]
    parts.append(_connection(outages))
    for time_s, event in merge(*parts, key=lambda pair: pair[0]):
        if event.type == "camera" or not any(start < time_s < end for start, end in outages):
            yield replace(
                event,
                id=str(uuid.UUID(int=dice.getrandbits(128))),
                source=name,
                time=timestamp(START + timedelta(seconds=time_s)),
                media_s=round(time_s, 3),
                frame=round(time_s * 25),
            )


def _traffic(dice: random.Random, mean_per_s: float, tracks: bool) -> _Timed:
    time_s, track = 0.0, 10
    while True:
        time_s += dice.expovariate(2 * mean_per_s)
        if dice.random() < 0.5 - 0.45 * math.cos((time_s / 86_400 - 0.08) * 2 * math.pi):
            track, label, box = track + 1, dice.choice(_CLASSES), [600, 330, 690, 400]
            crossing = {
                "visibility": "clear",
                "direction": dice.choice(["down", "down", "down", "up", "up"]),
                "crossed_s": round(time_s, 3),
                "speed_kmh": round(abs(dice.gauss(88 if label == "car" else 74, 11)), 1),
            }
            yield time_s, Event("crossing", "gate", track, label, box, crossing)
            ending = {"first_s": round(time_s - 4, 3), "last_s": round(time_s, 3), "confidence": 0.8}
            if tracks:
                yield time_s, Event("track", None, track, label, box, ending)


def _weather(dice: random.Random) -> _Timed:
    time_s = 0.0
    while True:
        for band, score, hours in (
            ("clear", 0.9, 90),
            ("reduced", 0.6, 5),
            ("poor", 0.3, 3),
            ("severe", 0.1, 2),
        ):
            yield time_s, Event("visibility", data={"band": band, "score": score})
            time_s += dice.expovariate(1 / (hours * 3600))


def _incidents(dice: random.Random) -> _Timed:
    time_s = 0.0
    while True:
        time_s += dice.expovariate(1 / 20_000)
        kind, length_s = dice.choice(["stopped", "stopped", "wrong_way", "speeding"]), dice.uniform(5, 300)
        event = Event(kind, None, round(time_s), "car", [600, 330, 690, 400])
        yield time_s, replace(event, data={"state": "start", "since_s": round(time_s, 3)})
        ending = {"state": "end", "since_s": round(time_s, 3), "duration_s": round(length_s, 3)}
        time_s += length_s
        yield time_s, replace(event, data=ending)


def _machine(dice: random.Random, number: int) -> _Timed:
    time_s = 0.0
    while True:
        for state, mean_s in (("working", 900 / number), ("idle", 400), ("travelling", 60)):
            start_s, time_s = time_s, time_s + dice.expovariate(1 / mean_s)
            data = {
                "state": state,
                "start_s": round(start_s, 3),
                "start": timestamp(START + timedelta(seconds=start_s)),
                "duration_s": round(time_s - start_s, 3),
            }
            yield time_s, Event("machine_time", None, number, "excavator", [9, 9, 99, 99], data)


def _connection(outages: list[tuple[float, float]]) -> _Timed:
    yield 0.0, Event("camera", data={"state": "online"})
    for start_s, end_s in outages:
        yield start_s, Event("camera", data={"state": "offline", "reason": "no answer from the camera"})
        yield end_s, Event("camera", data={"state": "online"})


STORES: dict[str, Callable[[Path], None]] = {
    "small": partial(fill, events=2000, days=0.1),
    "month": fill,
    "crossings": partial(fill, tracks=False),
    "archive": fill_archive,
}


def made(name: str) -> Path:
    """A million events take about a minute, the first time."""
    if not (folder := WORK / name).exists():
        shutil.rmtree(unfinished := WORK / f"{name}.partial", ignore_errors=True)
        unfinished.mkdir(parents=True)
        STORES[name](unfinished)
        unfinished.rename(folder)
    return folder


if __name__ == "__main__":
    print(*map(made, sys.argv[1:]), sep="\n")
