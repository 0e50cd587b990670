"""What the console costs: `python -m benchmarks.console viewers`, and `... console pages [DIR]`.

`viewers` runs four 720p cameras twice at the same time, with and without `--web`, so that both runs see the
same traffic and the same machine, and compares their CPU time. The viewers ask what the Live page asks.
`pages` times filtered pages of events over HTTP, from DIR or from a million made-up events.
"""

import argparse
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import timedelta
from itertools import cycle, islice, product
from pathlib import Path

import httpx
import psutil

from benchmarks.camera_rig import events_in, require_rig, running
from benchmarks.cameras import load_roads, serving
from benchmarks.data import WORK, machine
from benchmarks.large_store import START, fill
from pipeline.web import server
from pipeline.web.access import listen
from pipeline.web.console import Console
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


def pages(folder: Path) -> None:
    if not (folder / "events.db").exists():
        fill(folder)
    day = {"since": (START + timedelta(3)).isoformat(), "until": (START + timedelta(4)).isoformat()}
    choices: list[list[dict[str, str]]] = [
        [{}, {"source": "camera-2"}],
        [{}, {"type": "crossing"}, {"type": "wrong_way"}, {"type": "absent"}],
        [{}, {"label": "car"}, {"label": "excavator"}],
        [{}, day],
    ]
    times_ms = []
    with (
        closing(listen("0")) as listener,
        server.serving(listener, lambda: Console(folder)),
        _client(listener.url) as client,
    ):
        events = client.get("/api/events?limit=1").json()["position"]
        for parts in product(*choices):
            query = {key: value for part in parts for key, value in part.items()}
            for _ in range(3):
                began = time.perf_counter()
                page = client.get("/api/events", params=query).raise_for_status().json()
                times_ms.append(1000 * (time.perf_counter() - began))
                if page["next"] is None:
                    break
                query["before"] = page["next"]
    print(
        f"{len(times_ms)} pages of up to 50 from {events:,} events: "
        f"median {statistics.median(times_ms):.1f} ms, slowest {max(times_ms):.1f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["viewers", "pages"])
    parser.add_argument("folder", type=Path, nargs="?", default=WORK / "million")
    parser.add_argument("--seconds", type=float, default=60, help="for each number of viewers")
    arguments = parser.parse_args()
    print(machine(), file=sys.stderr)
    if arguments.what == "viewers":
        viewers(arguments.seconds)
    else:
        pages(arguments.folder)


if __name__ == "__main__":
    main()
