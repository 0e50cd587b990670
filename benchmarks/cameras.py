"""How many 720p cameras keep their counts: `python -m benchmarks.cameras 8 12`, or with `--peer`.

The counted clips are looped into a real RTSP server, which runs on the same cores. Each camera has its own
connection. Crossings are counted over whole loops, and compared with the same footage run as a file.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import av
import psutil

from benchmarks.camera_peer import peer_crossings, peer_live_crossings
from benchmarks.camera_rig import RATE, camera_clip, events_in, require_rig, running, sources_in
from benchmarks.data import WORK, counted_clips, looped, machine
from tests.servers import wait_until
from tests.servers.camera import CameraServer

_WARM_UP_S = 6.0


@dataclass(frozen=True)
class Road:
    clip: Path
    line: list[int]
    loop_s: float
    window_s: float
    """Whole loops, so that it does not matter where in the loop a camera starts."""

    def count(self, crossings_s: list[float]) -> int:
        return sum(_WARM_UP_S <= time_s < _WARM_UP_S + self.window_s for time_s in crossings_s)

    def as_file(self) -> Path:
        return looped(self.clip, round(_WARM_UP_S + self.window_s + 1))


def load_roads(seconds: float) -> list[Road]:
    roads = []
    for name, truth in counted_clips().items():
        clip = camera_clip(name)
        with av.open(str(clip)) as container:
            loop_s = container.streams.video[0].frames / RATE
        roads.append(Road(clip, truth["line"], loop_s, loop_s * max(1, seconds // loop_s)))
    return roads


@contextmanager
def serving(roads: list[Road], folder: Path) -> Iterator[dict[Path, str]]:
    with ExitStack() as stack:
        server = stack.enter_context(CameraServer(folder))
        for road in roads:
            stack.enter_context(server.publish(road.clip.stem, road.clip))
        yield {road.clip: server.url(road.clip.stem) for road in roads}


def our_counts(roads: list[Road], inputs: list[str], out: Path) -> tuple[list[int], str]:
    sources = [
        {"name": f"road{number}", "input": given, "lines": {"road": road.line}}
        for number, (road, given) in enumerate(zip(roads, inputs, strict=True))
    ]
    duration_s = _WARM_UP_S + max(road.window_s for road in roads) + 1
    with running(out, sources=sources, video=False, duration=duration_s) as process:
        wait_until(lambda: events_in(out) or process.poll() is not None, "the first event")
        watched, cores, megabytes = psutil.Process(process.pid), [], 0.0
        watched.cpu_percent()
        time.sleep(1)
        while process.poll() is None:
            cores.append(watched.cpu_percent() / 100)
            megabytes = max(megabytes, watched.memory_info().rss / 1e6)
            time.sleep(1)
    crossings = [event for event in events_in(out) if event["type"] == "crossing"]
    counts = [
        road.count([event["media_s"] for event in crossings if event["source"] == source["name"]])
        for road, source in zip(roads, sources, strict=True)
    ]
    done = sources_in(out)
    rates = [source["detector_frames"] / source["duration_s"] for source in done]
    dropped, frames = (sum(source[key] for source in done) for key in ("dropped_frames", "frames"))
    return counts, (
        f"{min(rates):.1f} to {max(rates):.1f} detections/s a camera, "
        f"{dropped} of {frames} frames dropped, "
        f"{sum(cores) / max(1, len(cores)):.2f} cores, {megabytes:.0f} MB"
    )


def peer_file_count(road: Road) -> int:
    """Kept between runs: it is slow, and does not depend on Scenewatch."""
    kept = WORK / f"{road.as_file().stem}-peer.json"
    if not kept.exists():
        crossings = peer_crossings(str(road.as_file()), road.line)
        kept.write_text(
            json.dumps([index / RATE for index, found in enumerate(crossings) for _ in range(found)])
        )
    return road.count(json.loads(kept.read_text()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cameras", type=int, nargs="*", default=[8, 12])
    parser.add_argument("--seconds", type=float, default=60, help="count over about this much footage")
    parser.add_argument("--peer", action="store_true", help="measure the tuned peer instead")
    arguments = parser.parse_args()
    require_rig()
    roads = load_roads(arguments.seconds)
    print(f"{machine()}\n\n| Cameras | Live | As files | Difference | Worst camera | Load |\n{'|---' * 6}|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if arguments.peer:
            as_files = [peer_file_count(road) for road in roads]
        else:
            as_files, _ = our_counts(roads, [str(road.as_file()) for road in roads], folder / "files")
        with serving(roads, folder) as urls:
            for number in arguments.cameras:
                chosen, expected = list(islice(cycle(roads), number)), list(islice(cycle(as_files), number))
                inputs = [urls[road.clip] for road in chosen]
                if arguments.peer:
                    seconds = _WARM_UP_S + max(road.window_s for road in chosen)
                    times_s, rate = peer_live_crossings(inputs, [road.line for road in chosen], seconds)
                    counts = [road.count(found) for road, found in zip(chosen, times_s, strict=True)]
                    load = f"{rate:.1f} frames/s a camera"
                else:
                    counts, load = our_counts(chosen, inputs, folder / str(number))
                live, wanted = max(zip(counts, expected, strict=True), key=lambda n: abs(n[0] / n[1] - 1))
                print(
                    f"| {number} | {sum(counts)} | {sum(expected)} | {sum(counts) / sum(expected) - 1:+.1%} "
                    f"| {live} for {wanted} | {load} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
