"""Start-up, memory over long footage, mostly still footage, and crowds."""

import json
import statistics
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
import supervision as sv

from benchmarks.data import DATA, VEHICLES, WORK, looped, machine, require_data
from benchmarks.peers import peer_command
from benchmarks.process import SCENEWATCH, measure, run_scenewatch
from pipeline.rules.lines import LineRule
from pipeline.rules.protocol import Rule, Scene
from pipeline.rules.tracks import TrackRule
from pipeline.rules.zones import ZoneRule
from trackers.tracker import Tracker

ROAD = DATA / "video/road_dual_carriageway_720p.mp4"


def start_up() -> None:
    runs = [run_scenewatch(ROAD, VEHICLES, "--duration", "0.01")[0].wall_s for _ in range(4)][1:]
    helps = [measure([SCENEWATCH, "--help"]).wall_s for _ in range(3)]
    print(f"Warm run of one frame {statistics.median(runs):.2f} s; --help {statistics.median(helps):.2f} s")


def memory() -> None:
    for minutes in (2, 20):
        measured, _ = run_scenewatch(looped(ROAD, 60 * minutes), VEHICLES, "--no-video")
        print(f"{minutes} minutes of road: {measured.wall_s:.1f} s, {measured.peak_mb:.0f} MB", flush=True)


def _night_minute() -> Iterator[np.ndarray]:
    """An empty room, dimmed and noisy, with one real walk through it, at 25 frames a second."""
    with av.open(str(DATA / "video/people_indoor_intel.mp4")) as source:
        shots = [frame.to_ndarray(format="bgr24") for frame in islice(source.decode(video=0), 220)]
    walk = shots[40:70] + shots[180:]  # The first visitor's coming and going, without the standing about.
    noises = np.random.default_rng(0).integers(0, 7, (7, 720, 1280, 1), np.uint8).repeat(3, axis=3)
    for index in range(1500):
        moment = (index - 750) * 10 // 25
        shown = walk[moment] if 0 <= moment < len(walk) else shots[0]
        yield cv2.addWeighted(cv2.resize(shown, (1280, 720)), 0.25, noises[index % 7], 1, 0)


def night_footage() -> Path:
    path = WORK / "night.mp4"
    if not path.exists():
        with av.open(str(path), "w") as output:
            options = {"preset": "superfast", "b": "2M", "g": "50", "bf": "0"}  # As a camera encodes.
            stream = output.add_stream("libx264", 25, options=options)
            stream.codec_context.width, stream.codec_context.height = 1280, 720
            for image in _night_minute():
                output.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="bgr24")))
            output.mux(stream.encode())
    return path


def still_footage() -> None:
    for minutes in (2, 10):
        clip = looped(night_footage(), 60 * minutes)
        limit_s = measure(peer_command("decode", clip, [])).wall_s
        measured, source = run_scenewatch(clip, ["person"], "--no-video")
        events = map(json.loads, (WORK / "out/events.jsonl").read_text().splitlines())
        found = len({event["data"]["first_s"] // 60 for event in events if event["type"] == "track"})
        print(
            f"{minutes} still minutes: {measured.wall_s:.1f} s, {limit_s / measured.wall_s:.0%} of the "
            f"decode limit ({limit_s:.1f} s), {source['detector_frames']} detections, {found} walks found",
            flush=True,
        )


def crowd(count: int) -> None:
    random, size = np.random.default_rng(0), (1920, 1080)
    starts, velocities = random.uniform(0, size, (count, 2)), random.normal(0, 30, (count, 2))
    looks = random.uniform(0, 1, (count, 12))
    tracker = Tracker(["person"], size)
    square = [(400.0, 200.0), (1400.0, 200.0), (1400.0, 800.0), (400.0, 800.0)]
    rules: list[Rule] = [LineRule("line", [(0, 540), (1920, 540)]), ZoneRule("zone", square, 10), TrackRule()]
    costs = []
    for step in range(100):
        time_s = step / 5
        centres = (starts + velocities * time_s) % size + random.normal(0, 1, (count, 2))
        boxes = np.hstack([centres - (12, 28), np.add(centres, (12, 28))])
        found = sv.Detections(boxes, confidence=np.full(count, 0.7), class_id=np.zeros(count, int))
        found.data = {"velocity": velocities, "appearance": looks}
        started = time.perf_counter()
        tracker.update(time_s, found)
        scene = Scene(time_s - 3, size, *tracker.release(time_s - 3))
        for rule in rules:
            list(rule.update(scene))
        costs.append(time.perf_counter() - started)
    print(f"{count} objects: {1000 * statistics.median(costs[20:]):.2f} ms ({len(scene.tracks)} shown)")


def main() -> None:
    require_data()
    print(machine())
    start_up()
    for count in (30, 300, 1000):
        crowd(count)
    still_footage()
    memory()


if __name__ == "__main__":
    main()
