"""Every route and command that reads results: `python -m benchmarks.results [routes|commands] [STORE...]`.

The stores are those of `large_store.py`. A route's time is the median of three requests. A command's
peak memory is never below this script's own. Live pictures are in `console.py`, and Kafka in `backlog.py`.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from itertools import product
from pathlib import Path

import httpx

from benchmarks.data import machine
from benchmarks.large_store import START, STORES, made
from benchmarks.process import SCENEWATCH, measure
from sinks.store import Store
from sinks.store.outbox import Outbox
from tests.servers import free_port
from tests.servers.receiver import Receiver

_DAY = {"since": START.isoformat(), "until": (START + timedelta(1)).isoformat()}
_SQUARE = [
    {"pixel": pixel, "metres": metres}
    for pixel, metres in (
        ((0, 700), (0, 0)),
        ((1200, 700), (9, 0)),
        ((900, 99), (9, 50)),
        ((300, 99), (0, 50)),
    )
]
_Figures = Iterator[tuple[str, str]]


def _seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _timed(work: Callable[[], object]) -> str:
    return f"{1000 * statistics.median(_seconds(work) for _ in range(3)):,.0f} ms"


def _a_source(folder: Path) -> str:
    with Store(folder) as store:
        return store.value("SELECT name FROM sources LIMIT 1 OFFSET 1")


@contextmanager
def _served(folder: Path) -> Iterator[httpx.Client]:
    port = free_port()
    with (
        subprocess.Popen(
            [SCENEWATCH, "serve", folder, "--web", str(port)], stderr=subprocess.DEVNULL
        ) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False) as client,
    ):
        try:
            while server.poll() is None:
                with suppress(httpx.ConnectError):
                    client.get("/healthz")
                    break
                time.sleep(0.01)
            yield client
        finally:
            server.terminate()


def routes(folder: Path) -> _Figures:
    name, began = _a_source(folder), time.perf_counter()
    with _served(folder) as client:

        def ask(method: str, path: str, **options: object) -> httpx.Response:
            answer = client.request(method, path, **options)  # type: ignore[arg-type]
            return (
                answer if answer.status_code == 404 else answer.raise_for_status()
            )  # There are no pictures.

        ask("GET", "/api/sources")
        yield "`serve`, until it lists the sources", f"{1000 * (time.perf_counter() - began):,.0f} ms"
        for path in (
            *("/", "/healthz", "/openapi.json", "/metrics", "/files/NAME.mp4", "/api/sources"),
            *(
                f"/api/sources/NAME{rest}"
                for rest in ("", "/still.jpg", "/tracks", "/video?at=1", "/drawing")
            ),
            *(f"/api/events/{rest}" for rest in ("choices", "charts", "charts?source=NAME")),
            "/api/events.csv?rule=absent",
        ):
            yield f"`{path}`", _timed(partial(ask, "GET", path.replace("NAME", name)))
        time.sleep(3)
        yield (
            "`/api/sources`, after a pause",
            f"{1000 * _seconds(partial(ask, 'GET', '/api/sources')):,.0f} ms",
        )
        drawing = ask("GET", path := f"/api/sources/{name}/drawing").json()["drawing"]
        yield "`PUT` of that drawing", _timed(partial(ask, "PUT", path, json=drawing))
        (folder / "rules.yaml").unlink(missing_ok=True)
        yield "`/api/grid`", _timed(partial(ask, "POST", "/api/grid", json=_SQUARE))
        yield "`/api/events.csv` of a day", _timed(partial(ask, "GET", "/api/events.csv", params=_DAY))
        yield "`/api/events/stream`, 2,000 behind", _timed(partial(_caught_up, client))
        pages_ms = [
            1000 * _seconds(partial(ask, "GET", "/api/events", params=each)) for each in _filters(name)
        ]
        yield (
            "`/api/events`, median and slowest",
            f"{statistics.median(pages_ms):.0f} and {max(pages_ms):.0f} ms",
        )


def _filters(name: str) -> list[dict[str, str]]:
    choices: list[list[dict[str, str]]] = [
        [{}, {"source": name}],
        [{}, {"type": "crossing"}, {"type": "wrong_way"}, {"type": "absent"}],
        [{}, {"label": "car"}, {"label": "excavator"}],
        [{}, _DAY, {"before": "1000"}],
    ]
    return [{key: value for part in parts for key, value in part.items()} for parts in product(*choices)]


def _caught_up(client: httpx.Client) -> None:
    last = client.get("/api/events?type=absent").json()["position"]
    with client.stream("GET", f"/api/events/stream?after={last - 2000}") as stream:
        next(line for line in stream.iter_lines() if line == f"id: {last}")


def commands(folder: Path) -> _Figures:
    name = _a_source(folder)
    with tempfile.TemporaryDirectory() as scratch:
        for number, words in enumerate(
            (
                *("events -n 10", "events --source NAME --label bus", "events --rule absent", "events"),
                *("events --format csv", "report", "report --source NAME"),
                f"report --since {START:%F} --until {START + timedelta(1):%F}",
            )
        ):
            command, *options = words.replace("NAME", name).split()
            output = str(Path(scratch, str(number)))
            measured = measure([SCENEWATCH, command, str(folder), *options, "-o", output])
            yield f"`{words}`", f"{measured.wall_s:.1f} s, {measured.peak_mb:.0f} MB"
        yield "`deliver` of 2,000 to a webhook, one at a time", f"{_delivery_s(folder, Path(scratch)):.1f} s"


def _delivery_s(folder: Path, scratch: Path) -> float:
    with Receiver() as receiver, Store(folder) as store:
        (config := scratch / "hook.yaml").write_text(f"webhook: {receiver.url}")
        store.raise_mark("rotated", store.last_position())  # Or it would write all of events.jsonl.
        (outbox := Outbox(store, "webhook")).forget()
        outbox.register({"keys": {}, "title": "an earlier webhook"})
        outbox.advance(store.last_position() - 2000)
        return measure([SCENEWATCH, "deliver", str(folder), "-c", str(config)]).wall_s


if __name__ == "__main__":
    print(machine())
    names = [name for name in sys.argv[1:] if name in STORES] or ["small", "month", "archive"]
    for part in [part for part in (routes, commands) if part.__name__ in sys.argv] or (routes, commands):
        for name in names:
            for title, figure in part(made(name)):
                print(f"{name:8} {title:52} {figure}", flush=True)
