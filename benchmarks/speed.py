"""Whole-process speed beside the peers, on two minutes of 720p road footage."""

import argparse
import json
import os
import statistics
from pathlib import Path

from benchmarks.data import DATA, VEHICLES, WORK, counted_clips, looped, machine, require_data
from benchmarks.peers import PEERS, peer_command
from benchmarks.process import measure, run_scenewatch

CLIP = "road_dual_carriageway_720p.mp4"
MODES = {
    "default, --no-video": (["--no-video"], "tuned"),
    "--every-frame --no-video": (["--no-video", "--every-frame"], "tuned"),
    "default, with video": (["--video"], "save"),
}


def peer_speed(peer: str, clip: Path) -> float:
    measured = measure(peer_command(peer, clip, VEHICLES))
    report = json.loads(measured.output.splitlines()[-1])
    whole, steady = report["frames"] / measured.wall_s, report["frames"] / report["steady_s"]
    print(f"{PEERS[peer]:44} {measured.wall_s:6.1f} s {whole:6.0f} fps {steady:6.0f} steady", flush=True)
    return whole


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", default="decode,tuned,default,save", help="those to run")
    parser.add_argument("--precisions", default="auto,bf16,f32")
    parser.add_argument("--avx2", action="store_true", help="hold both sides to AVX2, as on an older CPU")
    arguments = parser.parse_args()
    require_data()
    if arguments.avx2:
        os.environ["ONEDNN_MAX_CPU_ISA"] = "AVX2"
    clip = looped(DATA / "video" / CLIP, 120)
    line = ["--line", "gate=" + ",".join(map(str, counted_clips()[CLIP]["line"]))]
    # Exported in a process of its own, as each child's peak memory starts from its parent's.
    measure(peer_command("tuned", DATA / "awkward/single_frame.mp4", VEHICLES))
    print(machine())

    speeds = {peer: peer_speed(peer, clip) for peer in arguments.peers.split(",")}
    for precision in arguments.precisions.split(","):
        options = [*line, "--precision", precision]
        starts = [run_scenewatch(clip, VEHICLES, *options, "--duration", "0.01")[0].wall_s for _ in range(4)]
        start_s = statistics.median(starts[1:])  # The first fills the caches.
        for mode, (flags, peer) in MODES.items():
            measured, source = run_scenewatch(clip, VEHICLES, *options, *flags)
            title, frames = f"{source['runtime']}, {mode}", source["frames"]
            speed = speeds[f"{precision}, {mode}"] = frames / measured.wall_s
            ratio = f"{speed / speeds[peer]:.2f}x {PEERS[peer]}" if peer in speeds else ""
            steady = frames / (measured.wall_s - start_s)
            figures = f"{measured.wall_s:6.1f} s {speed:6.0f} fps {steady:6.0f} steady"
            print(f"{title:44} {figures} {measured.peak_mb:4.0f} MB  {ratio}", flush=True)
    if not arguments.avx2:
        (WORK / "speed.json").write_text(json.dumps(speeds))


if __name__ == "__main__":
    main()
