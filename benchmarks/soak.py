"""Memory, threads and descriptors over an hour of cameras that keep failing: `python -m benchmarks.soak`."""

import argparse
import statistics
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.camera_rig import camera_clip, events_in, require_rig, running, sources_in
from benchmarks.data import machine
from tests.servers.broker import Broker
from tests.servers.camera import CameraServer

_FOOTAGE = "road_dual_carriageway_720p.mp4"
_SIZES = ((480, 270), (320, 180))
_CALM_S = 30
_CAP_BYTES = 50_000_000
_ROWS = 6


class Sample(NamedTuple):
    at_s: float
    megabytes: float
    threads: int
    descriptors: int


class Stopwatch:
    """Counts its own sleeps, so that time in which the machine was suspended is left out."""

    elapsed_s = 0.0

    def sleep(self, seconds: float) -> None:
        for _ in range(round(seconds / 0.5)):
            time.sleep(0.5)
            self.elapsed_s += 0.5


def soak(folder: Path, minutes: float) -> list[Sample]:
    clips = [camera_clip(_FOOTAGE, size) for size in _SIZES]
    watch, samples = Stopwatch(), []
    with ExitStack() as stack:
        broker = stack.enter_context(Broker(folder / "broker"))
        server = stack.enter_context(CameraServer(folder))
        publishers = {name: server.publish(name, clips[0]) for name in ("north", "south")}
        stack.callback(lambda: [publisher.stop() for publisher in publishers.values()])
        settings = {
            "sources": [{"name": name, "input": server.url(name)} for name in publishers],
            "size": 320,
            "lines": {"road": [0, 0.7, 1, 0.7]},
            "zones": {"near": [0, 0.8, 1, 0.8, 1, 1, 0, 1]},
            "evidence": {
                "snapshots": "crossing",
                "clips": "crossing,camera",
                "pre_roll_s": 2,
                "post_roll_s": 2,
            },
            "video": True,
            "segment_s": 60,
            "media_cap": _CAP_BYTES,
            "kafka": {"servers": broker.address, "topic": broker.create_topic()},
        }
        process = psutil.Process(stack.enter_context(running(folder / "out", **settings)).pid)
        for turn in count():
            watch.sleep(_CALM_S)
            usage = process.memory_info().rss / 1e6, process.num_threads(), process.num_fds()
            samples.append(Sample(watch.elapsed_s, *usage))
            print("{:6.0f} s {:6.1f} MB {:3} threads {:3} descriptors".format(*samples[-1]), flush=True)
            if watch.elapsed_s >= minutes * 60:
                break
            if turn % 3 == 0:
                server.kill()
                watch.sleep(3)
                server.start()
            elif turn % 3 == 1:
                server.freeze()
                watch.sleep(15)
                server.thaw()
            else:  # One camera returns at another size.
                publishers["south"].stop()
                publishers["south"] = server.publish("south", clips[(turn // 3 + 1) % 2])
    return samples


def report(samples: list[Sample], out: Path) -> None:
    print(f"\n{machine()}\n")
    print("| Minutes | Memory, MB (median) | Threads (most) | Descriptors (most) |\n|---|---|---|---|")
    span_s = samples[-1].at_s / _ROWS
    for row in range(_ROWS):
        if part := [sample for sample in samples if row < sample.at_s / span_s <= row + 1 + 1e-9]:
            _, megabytes, threads, descriptors = zip(*part, strict=True)
            minutes = f"{row * span_s / 60:.0f} to {(row + 1) * span_s / 60:.0f}"
            print(f"| {minutes} | {statistics.median(megabytes):.0f} | {max(threads)} | {max(descriptors)} |")
    events = events_in(out)
    states = Counter(event["data"]["state"] for event in events if event["type"] == "camera")
    media_bytes = sum(file.stat().st_size for file in out.glob("media/*/*"))
    print(
        f"\n{sum(source['frames'] for source in sources_in(out)):,} frames, {len(events):,} events, "
        f"{states['offline']} outages, {states['online']} connections, "
        f"{media_bytes / 1e6:.1f} MB of media under a cap of {_CAP_BYTES / 1e6:.0f} MB."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    minutes = parser.parse_args().minutes
    require_rig()
    with tempfile.TemporaryDirectory(prefix="soak-") as folder:
        report(soak(Path(folder), minutes), Path(folder, "out"))


if __name__ == "__main__":
    main()
