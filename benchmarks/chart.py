"""Draws docs/images/speed-accuracy.png from the last runs of `benchmarks.speed` and `benchmarks.accuracy`."""

import json
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.data import WORK, machine

OURS, THEIRS = "#0369a1", "#b45309"


def main() -> None:
    speeds, scores = (json.loads((WORK / name).read_text()) for name in ("speed.json", "hota.json"))
    points = [
        ("Scenewatch", "auto, default, --no-video", "auto", OURS),
        ("bf16", "bf16, default, --no-video", "bf16", OURS),
        ("f32", "f32, default, --no-video", "f32", OURS),
        ("--every-frame", "auto, --every-frame --no-video", "every-frame", OURS),
        ("Ultralytics, defaults", "default", "default", THEIRS),
        ("Ultralytics, tuned", "tuned", "tuned", THEIRS),
    ]
    figure = Figure((7.5, 4.2), layout="constrained")
    axes = figure.subplots()
    for title, speed, score, colour in points:
        if speed not in speeds or score not in scores:
            continue
        place = speeds[speed], scores[score]
        axes.scatter(*place, s=55, color=colour, zorder=2)
        axes.annotate(title, place, (0, 9), textcoords="offset points", ha="center", color=colour)
    axes.margins(0.14)
    axes.set(xlabel="Frames a second on 720p, whole process", ylabel="HOTA", title=f"YOLO11n on {machine()}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    figure.savefig(Path(__file__).parents[1] / "docs/images/speed-accuracy.png", dpi=110)


if __name__ == "__main__":
    main()
