"""What we are compared with, each as a whole process: `python -m benchmarks.peers PEER CLIP`."""

import argparse
import json
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av

from benchmarks.data import WEIGHTS, WORK

PEERS = {
    "default": "Ultralytics, defaults",
    "save": "Ultralytics, save=True",
    "bytetrack": "Ultralytics, ByteTrack",
    "tuned": "Ultralytics, OpenVINO and ByteTrack",
    "decode": "PyAV decoding alone",
}
TUNED_SIZE = (384, 640)


def peer_command(peer: str, clip: Path, classes: list[str], mot: Path | None = None) -> list[str]:
    command = [sys.executable, "-m", "benchmarks.peers", peer, str(clip), "--classes", ",".join(classes)]
    return command + (["--mot", str(mot)] if mot else [])


def load_yolo(tuned: bool) -> Any:
    """The peer's model. Tuned, it is exported once to OpenVINO at 16:9."""
    from detectors.families.ultralytics_import import import_ultralytics
    from detectors.runtimes.openvino_import import import_openvino

    yolo = import_ultralytics().YOLO
    if not tuned:
        return yolo(WEIGHTS)
    import_openvino()
    exported = WORK / f"{WEIGHTS.stem}_openvino_model"
    if not exported.exists():
        yolo(shutil.copyfile(WEIGHTS, WORK / WEIGHTS.name)).export(format="openvino", imgsz=TUNED_SIZE)
    return yolo(exported, task="detect")


def _results(peer: str, clip: str, classes: list[str]) -> Iterator[Any]:
    if peer == "decode":
        with av.open(clip) as container:
            container.streams.video[0].codec_context.thread_type = "AUTO"
            yield from container.decode(video=0)
        return
    model = load_yolo(peer == "tuned")
    options: dict[str, dict[str, Any]] = {
        "save": {"save": True, "project": WORK, "name": "saved", "exist_ok": True},
        "bytetrack": {"tracker": "bytetrack.yaml"},
        "tuned": {"tracker": "bytetrack.yaml", "imgsz": TUNED_SIZE},
    }
    wanted = [index for index, name in model.names.items() if name in classes]
    yield from model.track(clip, stream=True, verbose=False, classes=wanted or None, **options.get(peer, {}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("clip")
    parser.add_argument("--classes", default="")
    parser.add_argument("--mot", type=Path)
    arguments = parser.parse_args()

    rows, frames, first_at = [], 0, 0.0
    for frames, result in enumerate(
        _results(arguments.peer, arguments.clip, arguments.classes.split(",")), 1
    ):
        first_at = first_at or time.perf_counter()
        if arguments.mot and result.boxes.id is not None:
            for track_id, (x1, y1, x2, y2) in zip(
                result.boxes.id.tolist(), result.boxes.xyxy.tolist(), strict=True
            ):
                rows.append(f"{frames},{track_id:.0f},{x1},{y1},{x2 - x1},{y2 - y1},1,-1,-1,-1\n")
    if arguments.mot:
        arguments.mot.write_text("".join(rows))
    print(json.dumps({"frames": frames, "steady_s": time.perf_counter() - first_at}))


if __name__ == "__main__":
    main()
