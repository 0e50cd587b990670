"""Whether 1080p site cameras keep up with the `site` model: `python -m benchmarks.site_cameras 4`.

The two construction clips are enlarged, and looped into a real RTSP server that runs on the same cores.
"""

import argparse
import tempfile
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from itertools import cycle, islice
from pathlib import Path

import psutil
import yaml

from benchmarks.camera_rig import camera_clip, events_in, require_rig, running, sources_in
from benchmarks.data import machine
from tests.servers.camera import CameraServer

CLIPS = ("construction_excavator_truck.mp4", "construction_site_cctv.mp4")
CONFIG = Path(__file__).parents[1] / "configs/construction-site.yaml"


def measure(urls: list[str], seconds: float, out: Path) -> str:
    settings = yaml.safe_load(CONFIG.read_text(encoding="utf-8")) | {"video": False, "duration": seconds}
    sources = [{"name": f"site{number}", "input": url} for number, url in enumerate(urls)]
    cores, megabytes, delays_s, seen = [], 0.0, [], 0
    with running(out, **{"classes": None} | settings | {"sources": sources}) as process:
        watched = psutil.Process(process.pid)
        while process.poll() is None:
            cores.append(watched.cpu_percent() / 100)
            megabytes = max(megabytes, watched.memory_info().rss / 1e6)
            events, now = events_in(out), datetime.now(UTC)
            delays_s += [(now - datetime.fromisoformat(e["time"])).total_seconds() for e in events[seen:]]
            seen = len(events)
            time.sleep(0.25)
    done = sources_in(out)
    rates = [source["detector_frames"] / source["duration_s"] for source in done]
    dropped, frames = (sum(source[key] for source in done) for key in ("dropped_frames", "frames"))
    overloaded = sum(source["camera"]["overloaded"] for source in done)
    return (
        f"| {len(urls)} | {min(rates):.1f} to {max(rates):.1f} | {dropped} of {frames} | {overloaded} "
        f"| {max(delays_s):.1f} | {sum(cores) / len(cores):.2f} | {megabytes:.0f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cameras", type=int, nargs="*", default=[4])
    parser.add_argument("--seconds", type=float, default=60)
    arguments = parser.parse_args()
    require_rig()
    clips = [camera_clip(name, (1920, 1080)) for name in CLIPS]
    print(f"{machine()}\n")
    print("| Cameras | Detections/s each | Frames dropped | Overloaded | Latest event, s | Cores | MB |")
    print(f"{'|---' * 7}|")
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        server = stack.enter_context(CameraServer(Path(scratch)))
        for clip in clips:
            stack.enter_context(server.publish(clip.stem, clip))
        for number in arguments.cameras:
            urls = [server.url(clip.stem) for clip in islice(cycle(clips), number)]
            print(measure(urls, arguments.seconds, Path(scratch) / str(number)), flush=True)


if __name__ == "__main__":
    main()
