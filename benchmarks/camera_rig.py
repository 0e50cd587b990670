"""What the camera benchmarks share: clips encoded as a camera would, and the real command run on them."""

import json
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import yaml

from benchmarks.data import DATA, VEHICLES, WEIGHTS, WORK, require_data
from tests.servers.camera import find_mediamtx

RATE = 25
_BITS_A_PIXEL = 0.13  # 3 Mbit/s at 720p.


def require_rig() -> None:
    require_data()
    if not find_mediamtx():
        sys.exit("Skipped: this benchmark needs mediamtx. Put it on PATH or set SCENEWATCH_MEDIAMTX.")


def camera_clip(name: str, size: tuple[int, int] = (1280, 720)) -> Path:
    """Real footage at 25 frames a second, with a keyframe every two seconds and no B-frames."""
    target = WORK / f"{Path(name).stem}-camera-{size[1]}p.mp4"
    if target.exists():
        return target
    partial = target.with_suffix(".partial")
    with av.open(str(DATA / "video" / name)) as source, av.open(str(partial), "w", format="mp4") as output:
        options = {"preset": "veryfast", "g": str(2 * RATE), "bf": "0", "sc_threshold": "0"}
        stream = output.add_stream("libx264", RATE, options=options, width=size[0], height=size[1])
        stream.codec_context.bit_rate = round(size[0] * size[1] * RATE * _BITS_A_PIXEL)
        written = 0
        for frame in source.decode(video=0):
            shown_s = (frame.time or 0) - (source.start_time or 0) / av.time_base
            while written <= shown_s * RATE + 0.5:
                scaled = frame.reformat(*size, "yuv420p")
                scaled.pts, scaled.time_base = written, Fraction(1, RATE)
                scaled.pict_type = av.video.frame.PictureType.NONE
                output.mux(stream.encode(scaled))
                written += 1
        output.mux(stream.encode())
    return partial.rename(target)


@contextmanager
def running(folder: Path, *options: str, **settings: Any) -> Iterator[subprocess.Popen[bytes]]:
    """`scenewatch run` with these settings and its results in `folder`. Stopped with SIGTERM if need be."""
    folder.mkdir(parents=True)
    config = folder / "config.yaml"
    config.write_text(yaml.safe_dump({"model": str(WEIGHTS), "classes": VEHICLES, "out": ".", **settings}))
    command = [sys.executable, str(Path(__file__).parents[1] / "run.py"), "run", "-c", str(config), *options]
    with (folder / "log.txt").open("wb") as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGTERM)
    if process.returncode:
        sys.exit(f"The run failed:\n{(folder / 'log.txt').read_text()[-2000:]}")


def events_in(folder: Path) -> list[dict[str, Any]]:
    path = folder / "events.jsonl"
    lines = path.read_text().splitlines(keepends=True) if path.exists() else []
    return [json.loads(line) for line in lines if line.endswith("\n")]


def sources_in(folder: Path) -> list[dict[str, Any]]:
    return json.loads((folder / "summary.json").read_text())["sources"]
