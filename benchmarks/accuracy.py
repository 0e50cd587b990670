"""HOTA beside the peers, and line counts against the true ones."""

import argparse
import json
import statistics
from fractions import Fraction
from pathlib import Path

import av

from benchmarks.data import DATA, VEHICLES, WORK, counted_clips, require_data
from benchmarks.hota import hota, read_rows
from benchmarks.peers import PEERS, peer_command
from benchmarks.process import OUT, measure, run_scenewatch

TUNED_ON = ("JamCam-03601a", "MOT16-09", "PETS09-S2L1")
HELD_OUT = ("JamCam-06514", "JamCam-07355", "TUD-Stadtmitte")


def sequence_hota(name: str, peer: str | None, options: list[str]) -> float:
    clip, classes = DATA / f"tracking/{name}.mp4", VEHICLES if name.startswith("JamCam") else ["person"]
    if peer:
        measure(peer_command(peer, clip, classes, found := WORK / "peer.mot.txt"))
    else:
        run_scenewatch(clip, classes, "--no-video", "--mot", *options)
        found = OUT / f"{name}.mot.txt"
    return hota(read_rows(DATA / f"tracking/{name}.gt.txt"), read_rows(found))


def mean_hota(title: str, peer: str | None, options: list[str]) -> float:
    tuned, held = ([sequence_hota(name, peer, options) for name in names] for names in (TUNED_ON, HELD_OUT))
    means = [statistics.mean(scores) for scores in (tuned + held, tuned, held)]
    print("{:40} HOTA {:.1f}; tuned half {:.1f}, other half {:.1f}".format(title, *means), flush=True)
    return means[0]


def at_five_a_second(clip: Path) -> Path:
    target = WORK / f"{clip.stem}-5fps.mp4"
    if not target.exists():
        with av.open(str(clip)) as source, av.open(str(target), "w") as output:
            stream = output.add_stream("libx264", 5, options={"preset": "veryfast", "crf": "20"})
            video, slot = source.streams.video[0].codec_context, 0
            stream.codec_context.width, stream.codec_context.height = video.width, video.height
            for frame in source.decode(video=0):
                if (frame.time or 0) >= slot / 5 - 1e-3:
                    frame.pts, frame.time_base, frame.pict_type, slot = slot, Fraction(1, 5), 0, slot + 1
                    output.mux(stream.encode(frame))
            output.mux(stream.encode())
    return target


def report_counts(options: list[str]) -> None:
    for resampled in (False, True):
        for name, truth in counted_clips().items():
            clip = at_five_a_second(DATA / "video" / name) if resampled else DATA / "video" / name
            line = "gate=" + ",".join(map(str, truth["line"]))
            counts = run_scenewatch(clip, VEHICLES, "--no-video", "--line", line, *options)[1]["counts"][
                "gate"
            ]
            found = {way: sum(counts[way].values()) for way in ("down", "up")}
            wrong = sum(abs(found[way] - truth[way]) for way in found)
            print(f"  {clip.stem:38} {found}: {wrong} wrong of {truth['down'] + truth['up']}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", default="bytetrack,tuned,default", help="those to run")
    parser.add_argument("--precisions", default="auto,bf16,f32")
    parser.add_argument("--no-every-frame", action="store_true", help="leave out our slowest mode")
    arguments = parser.parse_args()
    require_data()
    scores = {}
    for precision in filter(None, arguments.precisions.split(",")):
        scores[precision] = mean_hota(f"Scenewatch, precision {precision}", None, ["--precision", precision])
        report_counts(["--precision", precision])
    if not arguments.no_every_frame:
        scores["every-frame"] = mean_hota("Scenewatch, --every-frame", None, ["--every-frame"])
    scores |= {peer: mean_hota(PEERS[peer], peer, []) for peer in filter(None, arguments.peers.split(","))}
    (WORK / "hota.json").write_text(json.dumps(scores))


if __name__ == "__main__":
    main()
