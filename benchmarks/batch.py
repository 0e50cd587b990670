"""Folders of files: the cost of each file, growth with their number, the peer, and Ray."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import cycle, islice
from pathlib import Path

import av
import psutil

from benchmarks.data import DATA, VEHICLES, WEIGHTS, WORK, looped, machine, require_data
from benchmarks.peers import load_yolo, peer_command
from benchmarks.process import SCENEWATCH, measure
from detectors.cores import usable_cores
from pipeline.sources.files import VideoFile

OUT = WORK / "batch-out"
ROAD = DATA / "video/road_dual_carriageway_720p.mp4"
LINE = ("--line", "gate=0,0.6,1,0.6")


@dataclass(frozen=True)
class Watched:
    wall_s: float
    cpu_s: float
    main_mb: float
    worker_mb: list[float]
    """The largest worker's memory, at each look."""
    frames: int
    detector_frames: int
    footage_s: float


def watch_run(folder: Path, *options: str, fresh: bool = True) -> Watched:
    if fresh:
        shutil.rmtree(OUT, ignore_errors=True)
    command = [SCENEWATCH, "run", str(folder), "--model", str(WEIGHTS), "--classes", ",".join(VEHICLES)]
    command += [*LINE, "--no-video", "--out", str(OUT), *options]
    began_at, before = time.perf_counter(), os.times()
    process, main_mb, worker_mb = subprocess.Popen(command, stdout=subprocess.DEVNULL), 0.0, []
    main = psutil.Process(process.pid)
    while process.poll() is None:
        with suppress(psutil.Error):
            main_mb = max(main_mb, main.memory_info().rss / 1e6)
            if children := main.children():
                worker_mb.append(max(child.memory_info().rss / 1e6 for child in children))
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.5)
    wall_s, after = time.perf_counter() - began_at, os.times()
    if process.returncode:
        sys.exit(f"{' '.join(command)} failed.")
    cpu_s = after.children_user + after.children_system - before.children_user - before.children_system
    sources = json.loads((OUT / "summary.json").read_text())["sources"]
    totals = [sum(source[key] for source in sources) for key in ("frames", "detector_frames", "duration_s")]
    return Watched(wall_s, cpu_s, main_mb, worker_mb, totals[0], totals[1], totals[2])


def encoded(name: str, frames: range, size: tuple[int, int]) -> Path:
    """Part of the road clip, as a camera would encode it."""
    path = WORK / name
    if not path.exists():
        with av.open(str(ROAD)) as source, av.open(str(path), "w") as output:
            stream = output.add_stream("libx264", 25, options={"preset": "veryfast", "bf": "0", "g": "50"})
            assert isinstance(stream, av.VideoStream)
            stream.codec_context.width, stream.codec_context.height = size
            for index, frame in enumerate(islice(source.decode(video=0), frames.start, frames.stop)):
                frame.pts, frame.time_base, frame.pict_type = (
                    index,
                    Fraction(1, 25),
                    av.video.frame.PictureType.NONE,
                )
                output.mux(stream.encode(frame))
            output.mux(stream.encode())
    return path


def folder_of(name: str, clips: list[Path]) -> Path:
    """Hard links, a hundred to a sub-folder."""
    folder = WORK / name
    if not folder.exists():
        for index, clip in enumerate(clips):
            link = folder / f"{index // 100:03}" / f"{index:05}{clip.suffix}"
            link.parent.mkdir(parents=True, exist_ok=True)
            os.link(clip if clip.is_relative_to(WORK) else _copy(clip), link)
    return folder


def _copy(clip: Path) -> Path:
    return WORK / clip.name if (WORK / clip.name).exists() else shutil.copyfile(clip, WORK / clip.name)


def overhead(count: int) -> None:
    """Two-second clips, against the same footage in a long file for each core."""
    size, cores = (1280, 720), usable_cores()
    clips = [encoded(f"part-{at}.mp4", range(at, at + 50), size) for at in range(0, 750, 50)]
    short = watch_run(folder_of(f"parts-{count}", list(islice(cycle(clips), count))))
    long = looped(encoded("parts.mp4", range(750), size), 2 * count // cores)
    whole = watch_run(folder_of(f"unbroken-{count}", [long] * cores))
    for title, run in ((f"{count:,} clips", short), (f"{cores} long files", whole)):
        print(f"{title:14} {run.wall_s:6.1f} s {run.cpu_s:6.1f} core-s  {run.detector_frames:,} detections")
    wall_ms, cpu_ms = (
        1000 * (getattr(short, key) - getattr(whole, key) * short.frames / whole.frames) / count
        for key in ("wall_s", "cpu_s")
    )
    print(f"Overhead a file: {wall_ms:.1f} ms, and {cpu_ms:.1f} ms of a core. The target is 50 ms.")


def growth(counts: list[int]) -> None:
    """Files of one small frame, so that the cost of a file is all there is to see."""
    clip = encoded("one-frame.mp4", range(1), (320, 180))
    (config := WORK / "small.yaml").write_text("size: 96")
    for count in counts:
        folder = folder_of(f"tiny-{count}", [clip] * count)
        run, again = (watch_run(folder, "-c", str(config), fresh=fresh) for fresh in (True, False))
        early_mb, late_mb = (run.worker_mb[len(run.worker_mb) * tenths // 10] for tenths in (3, 8))
        print(
            f"{count:6,} files: {run.cpu_s:5.1f} core-s, and {again.cpu_s:.1f} again with all done; a worker "
            f"{early_mb:.0f} MB early and {late_mb:.0f} MB late; the main process {run.main_mb:.0f} MB",
            flush=True,
        )


def mixed_folder() -> Path:
    """Every clip of under a minute: roads, fog, night and a site, from 360p to 1080p."""
    clips = sorted((DATA / "video").glob("*.mp4"))
    return folder_of("mixed", [clip for clip in clips if VideoFile(clip).stated_duration_s() < 60])


def mixed() -> None:
    run = watch_run(mixed_folder())
    print(f"Scenewatch {run.wall_s:6.1f} s {run.frames / run.wall_s:5.0f} fps, {run.frames:,} frames")
    print(f"{run.footage_s / run.cpu_s:.1f} s of footage for each core-second")
    print(f"{max(run.worker_mb):.0f} MB a worker, and {run.main_mb:.0f} MB for the main process")


def peer() -> None:
    """One process, which loads its model once."""
    load_yolo(tuned=True)
    measured = measure(peer_command("tuned", mixed_folder() / "*/*", VEHICLES))
    frames = json.loads(measured.output.splitlines()[-1])["frames"]
    print(f"Tuned peer {measured.wall_s:6.1f} s {frames / measured.wall_s:5.0f} fps, {frames:,} frames")


def ray(count: int) -> None:
    """Start-up is what a run of one frame from each file takes."""
    folder, steady_s = folder_of(f"road-{count}", [looped(ROAD, 60)] * count), []
    for title, options in (("Local", ()), ("Ray", ("--ray", "local"))):
        start_s = watch_run(folder, *options, "--duration", "0.01").wall_s
        run = watch_run(folder, *options)
        steady_s.append(run.wall_s - start_s)
        pace = run.footage_s / steady_s[-1] / usable_cores()
        print(f"{title:6} {run.wall_s:5.1f} s, {start_s:.1f} s of it start-up; {pace:.1f}x real time/core")
    print(f"After start-up, Ray takes {steady_s[1] / steady_s[0] - 1:+.1%}. The target is +15%.")
    written = sum(file.stat().st_size for file in OUT.rglob("*") if file.is_file() and file.suffix != ".html")
    print(f"{written / run.footage_s * 3600 / 1e6:.1f} MB of results for an hour of footage")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["overhead", "growth", "mixed", "peer", "ray"])
    parser.add_argument("--clips", type=int, default=1000, help="for overhead")
    parser.add_argument("--files", default="1000,10000", help="for growth")
    parser.add_argument("--minutes", type=int, default=4 * usable_cores(), help="for ray")
    arguments = parser.parse_args()
    require_data()
    print(machine())
    parts = {
        "overhead": lambda: overhead(arguments.clips),
        "growth": lambda: growth([int(count) for count in arguments.files.split(",")]),
        "mixed": mixed,
        "peer": peer,
        "ray": lambda: ray(arguments.minutes),
    }
    for part in arguments.parts:
        parts[part]()


if __name__ == "__main__":
    main()
