"""Footage and configs of other shapes than those tuned for, each beside decoding alone."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2

from benchmarks.data import DATA, VEHICLES, WORK, looped, machine, require_data
from benchmarks.peers import peer_command
from benchmarks.process import measure, run_scenewatch
from benchmarks.staging import pictures

ROAD = DATA / "video/road_freeway_720p.mp4"
SECONDS = 30
_LOOP_S = 3
FORMS = {
    "720p": ((1280, 720), 30, "libx264"),
    "4K": ((3840, 2160), 15, "libx264"),
    "HEVC": ((1280, 720), 30, "libx265"),
    "5 frames a second": ((1280, 720), 5, "libx264"),
    "60 frames a second": ((1280, 720), 60, "libx264"),
    "portrait": ((720, 1280), 30, "libx264"),
}


def encoded(name: str) -> Path:
    (width, height), rate, codec = FORMS[name]
    if not (path := WORK / f"shape-{name}.mp4").exists():
        shots = [image for time_s, image in pictures(ROAD, 30) if time_s < _LOOP_S]
        with av.open(str(path), "w") as output:
            quiet = {"x265-params": "log-level=none"} if codec == "libx265" else {}
            stream = output.add_stream(codec, Fraction(rate), {"preset": "ultrafast", **quiet})
            assert isinstance(stream, av.VideoStream)
            stream.codec_context.width, stream.codec_context.height = width, height
            for index in range(_LOOP_S * rate):
                shot = shots[index * len(shots) // (_LOOP_S * rate)]
                image: Any = cv2.resize(shot[:, 437:842] if height > width else shot, (width, height))
                output.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="bgr24")))
            output.mux(stream.encode())
    return looped(path, SECONDS)


def report(title: str, clip: Path, options: Sequence[str] = ()) -> None:
    run_scenewatch(clip, VEHICLES, "--duration", "0.01")  # A new picture shape is compiled once.
    limit_s = measure(peer_command("decode", clip, [])).wall_s
    measured, source = run_scenewatch(clip, VEHICLES, "--no-video", "--line", "gate=0,0.6,1,0.6", *options)
    print(
        f"{title:20} {measured.wall_s:5.1f} s, decoding alone {limit_s:4.1f} s, "
        f"{source['detector_frames']:4} detections",
        flush=True,
    )


def main() -> None:
    require_data()
    print(machine())
    for name in FORMS:
        report(name, encoded(name))
    corners = [(column * 128, row * 72) for column in range(10) for row in range(10)]
    zones = [f"--zone=z{x}-{y}={x},{y},{x + 128},{y},{x + 128},{y + 72},{x},{y + 72}" for x, y in corners]
    report("720p with 100 zones", encoded("720p"), zones)


if __name__ == "__main__":
    main()
