"""The footage that benchmarks use, found through SCENEWATCH_DATA."""

import json
import os
import platform
import re
import sys
from pathlib import Path
from typing import Any

import av

from detectors.cores import usable_cores

DATA = Path(os.environ.get("SCENEWATCH_DATA", Path(__file__).parents[2] / "shared")).resolve()
WEIGHTS = DATA / "models/yolo11n.pt"
WORK = Path(__file__).parents[1] / ".cache/benchmarks"
VEHICLES = ["car", "truck", "bus", "motorcycle"]


def require_data() -> None:
    if not WEIGHTS.exists():
        sys.exit(f"Skipped: this benchmark needs the footage and weights in {DATA}. Set SCENEWATCH_DATA.")
    WORK.mkdir(parents=True, exist_ok=True)


def counted_clips() -> dict[str, dict[str, Any]]:
    """Each clip's line, and its true counts `down` and `up`."""
    return json.loads((DATA / "video/counts.json").read_text())["clips"]


def looped(clip: Path, seconds: int) -> Path:
    """The clip repeated, without re-encoding, until it is at least this long."""
    target = WORK / f"{clip.stem}-{seconds}s.mp4"
    if target.exists():
        return target
    partial = target.with_suffix(".partial")
    with av.open(str(clip)) as source, av.open(str(partial), "w", format="mp4") as output:
        video = source.streams.video[0]
        stream = output.add_stream_from_template(video)
        length = video.duration or 1
        for offset in range(0, round(seconds / float(video.time_base)), length):
            source.seek(0)
            for packet in source.demux(video):
                if packet.pts is not None and packet.dts is not None:
                    packet.pts, packet.dts, packet.stream = packet.pts + offset, packet.dts + offset, stream
                    output.mux(packet)
    return partial.rename(target)


def machine() -> str:
    cpu_info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", cpu_info.read_text()) if cpu_info.exists() else None
    return f"{name[1] if name else platform.processor()}, {usable_cores()} cores"
