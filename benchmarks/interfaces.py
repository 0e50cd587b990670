"""The Python API beside the command line, the small commands, and loading large configs.

`python -m benchmarks.interfaces [api] [commands] [configs]`
"""

import shutil
import sys
import time
from pathlib import Path
from typing import Any

import yaml

from benchmarks.data import DATA, WEIGHTS, WORK, machine, require_data
from benchmarks.process import OUT, SCENEWATCH, Measured, measure

CLIP = DATA / "video/road_dual_carriageway_720p.mp4"
_RUN = [SCENEWATCH, "run", str(CLIP), "--model", str(WEIGHTS), "--line", "gate=0,0.7,1,0.7", "--no-video"]
_SCRIPT = f"""
import numpy as np
import supervision as sv
import scenewatch

class Own:
    class_names = ["car"]
    def detect(self, images):
        boxes = np.array([[80.0 * n, 400, 80 * n + 60, 450] for n in range(15)])
        return [sv.Detections(boxes, confidence=np.ones(15), class_id=np.zeros(15, int)) for _ in images]
    def update(self, scene):
        return [scenewatch.Event("gone", track_id=track.track_id) for track in scene.ended]
    def write(self, result):
        pass
    def close(self):
        pass

def run(**more):
    lines, model = {{"gate": [0, 0.7, 1, 0.7]}}, None if "detector" in more else {str(WEIGHTS)!r}
    return scenewatch.run({str(CLIP)!r}, model=model, lines=lines, video=False, out={str(OUT)!r}, **more)
"""
_USES = {
    "wait()": "run().wait()",
    "a loop over the results": "for result in run(): result.detections.xyxy",
    "a loop with pictures": "for result in run(images=True): result.image.shape",
    "own rule and sink": "run(rules=[Own], sinks=[Own()]).wait()",
    "own detector that takes no time": "run(detector=Own()).wait()",
}


def _report(commands: dict[str, list[str]]) -> None:
    """The fastest of three runs. They take turns, so that a slow spell of the machine falls on all."""
    measured: dict[str, list[Measured]] = {title: [] for title in commands}
    for title, command in 3 * list(commands.items()):
        shutil.rmtree(OUT, ignore_errors=True)
        measured[title].append(measure(command))
    for title, runs in measured.items():
        best = min(runs, key=lambda run: run.wall_s)
        print(f"{title}: {best.wall_s:.2f} s, {best.peak_mb:.0f} MB", flush=True)


def api() -> None:
    scripts = {title: [sys.executable, "-c", _SCRIPT + use] for title, use in _USES.items()}
    _report({"the command line": [*_RUN, "--out", str(OUT)], **scripts})


def commands() -> None:
    _report(
        {
            "--help": [SCENEWATCH, "--help"],
            "init": [SCENEWATCH, "init", "road", str(OUT / "road.yaml")],
            "schema": [SCENEWATCH, "schema"],
            "probe": [SCENEWATCH, "probe", str(CLIP), "--out", str(OUT)],
            "--dry-run": [*_RUN, "--dry-run"],
        }
    )


def _config(cameras: int) -> Path:
    def camera(number: int) -> dict[str, Any]:
        return {
            "input": f"rtsp://127.0.0.1/{number}",
            "lines": {f"line{n}": [[0, 10 * n], [900, 10 * n + number]] for n in range(4)},
            "zones": {f"zone{n}": [[x, x * x + n + number] for x in range(8)] for n in range(4)},
        }

    text = yaml.safe_dump({"sources": [camera(n) for n in range(cameras)]}, default_flow_style=None)
    (path := WORK / "cameras.yaml").write_text(text)
    return path


def configs() -> None:
    from pipeline.config.loading import load_settings

    for cameras in (10, 100, 1000):
        path, started = _config(cameras), time.perf_counter()
        load_settings(path)
        size_kb = path.stat().st_size / 1000
        print(f"{cameras:,} cameras, {size_kb:,.0f} kB: {time.perf_counter() - started:.3f} s", flush=True)


if __name__ == "__main__":
    require_data()
    print(machine())
    for part in (api, commands, configs):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
