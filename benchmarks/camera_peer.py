"""The tuned peer as a line counter, with a thread and a model for each camera."""

import os
import threading
import time
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any

from benchmarks.data import VEHICLES
from benchmarks.peers import TUNED_SIZE, load_yolo

_LOADING = threading.Lock()


def peer_crossings(source: str, line: list[int]) -> Generator[int, None, None]:
    """For each frame that the peer gets to, how many box centres first crossed the level `line`."""
    with _LOADING:
        model = load_yolo(tuned=True)
        wanted = [index for index, name in model.names.items() if name in VEHICLES]
        options: dict[str, Any] = {"tracker": "bytetrack.yaml", "imgsz": TUNED_SIZE, "classes": wanted}
        results = model.track(source, stream=True, verbose=False, **options)
    left, level, right, _ = line
    below: dict[int, bool] = {}
    counted: set[int] = set()
    try:
        for result in results:
            before, boxes = len(counted), result.boxes
            if boxes.id is not None:
                for track_id, (x, y, _, _) in zip(boxes.id.tolist(), boxes.xywh.tolist(), strict=True):
                    if below.get(track_id, y > level) != (y > level) and left <= x <= right:
                        counted.add(track_id)
                    below[track_id] = y > level
            yield len(counted) - before
    finally:
        if hasattr(model.predictor.dataset, "close"):
            model.predictor.dataset.close()


def peer_live_crossings(
    urls: list[str], lines: list[list[int]], seconds: float
) -> tuple[list[list[float]], float]:
    """The times of each camera's crossings, and the frames a second that a camera got on average."""
    os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = "rtsp_transport;tcp"
    ready = threading.Barrier(len(urls), timeout=120)

    def watch(url: str, line: list[int]) -> tuple[list[float], int]:
        times_s: list[float] = []
        frames = 0
        with closing(peer_crossings(url, line)) as crossings:
            next(crossings)
            ready.wait()
            began = time.monotonic()
            while (time_s := time.monotonic() - began) < seconds:
                times_s += [time_s] * next(crossings)
                frames += 1
        return times_s, frames

    with ThreadPoolExecutor(len(urls)) as threads:
        done = list(threads.map(watch, urls, lines))
    return [times_s for times_s, _ in done], sum(frames for _, frames in done) / len(urls) / seconds
