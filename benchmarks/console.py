"""What the console costs: `python -m benchmarks.console`.

It runs four 720p cameras twice at the same time, with and without `--web`, so that both runs see the
same traffic and the same machine, and compares their CPU time. The viewers ask what the Live page asks.
"""

import argparse
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice
from pathlib import Path

import httpx
import psutil

from benchmarks.camera_rig import events_in, require_rig, running
from benchmarks.cameras import load_roads, serving
from benchmarks.data import machine
from tests.servers import free_port, wait_until

_NAMES = [f"road{number}" for number in range(4)]
_SETTLE_S = 5


def _client(url: str) -> httpx.Client:
    return httpx.Client(base_url=url, timeout=60, trust_env=False)


@contextmanager
def _viewer(url: str, pictures: list[int]) -> Iterator[None]:
    stop = threading.Event()

    def frames() -> None:
        after = "0"
        while not stop.is_set():
            answer = client.get("/api/frames", params={"source": _NAMES, "after": after})
            after = answer.headers.get("x-after", after)
            pictures.append(answer.content.count(b"Content-Type: image/jpeg"))

    def totals() -> None:
        while not stop.wait(0.75):  # The tiles ask every second, and the page's frame every three.
            client.get("/api/sources").raise_for_status()

    with _client(url) as client, client.stream("GET", "/api/events/stream"):
        threads = [threading.Thread(target=task) for task in (frames, totals)]
        for thread in threads:
            thread.start()
        yield
        stop.set()
        for thread in threads:
            thread.join()


def _cores(processes: list[psutil.Process], seconds: float) -> list[float]:
    before = [sum(process.cpu_times()[:2]) for process in processes]
    time.sleep(seconds)
    return [
        (sum(process.cpu_times()[:2]) - was) / seconds for process, was in zip(processes, before, strict=True)
    ]


def _dropped(url: str) -> int:
    with _client(url) as client:
        return sum(source["dropped_frames"] for source in client.get("/api/sources").json()["sources"])


def viewers(seconds: float) -> None:
    require_rig()
    roads, port = load_roads(seconds), free_port()
    url = f"http://127.0.0.1:{port}"
    with tempfile.TemporaryDirectory() as scratch:
        plain, web = Path(scratch, "plain"), Path(scratch, "web")
        with serving(roads, Path(scratch)) as urls, ExitStack() as runs:
            sources = [
                {"name": name, "input": urls[road.clip], "lines": {"road": road.line}}
                for name, road in zip(_NAMES, islice(cycle(roads), len(_NAMES)), strict=True)
            ]
            processes = [
                psutil.Process(runs.enter_context(running(folder, *options, sources=sources)).pid)
                for folder, options in ((plain, []), (web, ["--web", str(port)]))
            ]
            wait_until(lambda: events_in(plain) and events_in(web), "both runs to start")
            with _client(url) as client:  # The harder case: it has been opened, and left.
                client.get("/").raise_for_status()
            time.sleep(_SETTLE_S)
            print(f"Frames dropped while starting: {(dropped := _dropped(url))}\n")
            print("| Viewers | Cores without | With | Cost | Pictures/s | Dropped |\n" + "|---" * 6 + "|")
            for count in (0, 4):
                pictures: list[int] = []
                with ExitStack() as watching:
                    for _ in range(count):
                        watching.enter_context(_viewer(url, pictures))
                    without, with_web = _cores(processes, seconds)
                rate = sum(pictures) / seconds / len(_NAMES) / max(1, count)
                cost, before, dropped = with_web / without - 1, dropped, _dropped(url)
                figures = f"{without:.3f} | {with_web:.3f} | {cost:+.1%} | {rate:.1f} | {dropped - before}"
                print(f"| {count} | {figures} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="for each number of viewers")
    seconds = parser.parse_args().seconds
    print(machine(), file=sys.stderr)
    viewers(seconds)
