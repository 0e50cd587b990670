"""Whole commands with each family of models, and data sets at two sizes.

    python -m benchmarks.families [runs|commands|data]... [--only MODEL]...

Models that come without weights get random ones, which cost the same arithmetic but leave nothing to track.
"""

import argparse
import json
import os
import shutil
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from benchmarks.data import DATA, WEIGHTS, WORK, machine, require_data
from benchmarks.process import OUT, SCENEWATCH, Measured, measure
from detectors.datasets import load_dataset

CLIP = DATA / "video/road_dual_carriageway_720p.mp4"
PRETRAINED = {
    "yolo11n": str(WEIGHTS),
    "detr": "facebook/detr-resnet-50",
    "site": "site",
    "at-ffrcnn": "at-ffrcnn",
}
UNTRAINED = ("yolo26n", "pam-yolo", "yolov4-csatt", "yolo-mca", "yolov7-tiny-simam")
BOXES_A_PICTURE = 10
PICTURES_A_FOLDER = 20


def scenewatch(*words: object, out: bool = True) -> Measured:
    shutil.rmtree(OUT, ignore_errors=True)
    return measure([SCENEWATCH, *map(str, words), *(["--out", str(OUT)] if out else [])])


def untrained(name: str) -> Path:
    path = WORK / (f"{name}.pt" if name == "yolo26n" else f"{name}.safetensors")
    if not path.exists():  # In a process of its own, whose memory the next command's peak would include.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(_save_random_weights, name, path).result()
    return path


def _save_random_weights(name: str, path: Path) -> None:
    import torch

    from detectors.families.ultralytics_import import import_ultralytics
    from detectors.paper.blueprint import Blueprint
    from detectors.paper.build import build_model
    from detectors.paper.checkpoint import save_model

    torch.manual_seed(0)
    if path.suffix == ".pt":
        model = import_ultralytics().nn.tasks.DetectionModel(f"{name}.yaml")
        model.end2end = True
        torch.save({"model": model}, path)
    else:
        save_model(path, build_model(Blueprint.published(name)))


def time_runs(names: list[str]) -> None:
    for name in names:
        words = (
            "run",
            CLIP,
            "--model",
            PRETRAINED.get(name) or untrained(name),
            "--duration",
            5,
            "--no-video",
        )
        first, later = scenewatch(*words), scenewatch(*words)
        summary = json.loads((OUT / "summary.json").read_text())
        print(
            f"{name:18} {summary['runtime']:14} first {first.wall_s:4.1f} s, later {later.wall_s:4.1f} s, "
            f"{later.peak_mb:4.0f} MB, {summary['sources'][0]['detector_frames']} detections",
            flush=True,
        )


def time_commands() -> None:
    coco, fog = DATA / "datasets/coco_val128", DATA / "datasets/fog_dawn"
    scenewatch("label", CLIP, "--model", WEIGHTS, "--frames", 1)  # Converts the model.
    commands = {
        "models, the first time": ("models",),
        "models": ("models",),
        "doctor": ("doctor",),
        "eval": ("eval", WEIGHTS, "--data", coco),
        "export": ("export", WEIGHTS),
        "label": ("label", CLIP, "--model", WEIGHTS),
        "train": ("train", "yolov7-tiny-simam", "--data", fog, "--size", 384, "--steps", 1),
    }
    for title, words in commands.items():
        measured = scenewatch(*words, out=words[0] not in ("models", "doctor"))
        print(f"{title:22} {measured.wall_s:4.1f} s, {measured.peak_mb:4.0f} MB", flush=True)


def write_data_set(folder: Path, count: int) -> dict[str, Path]:
    """One set in all three formats. As in frames cut from clips, every folder repeats the same names."""
    rng = np.random.default_rng(0)
    picture = cv2.imencode(".jpg", cv2.resize(rng.integers(0, 256, (30, 40, 3), np.uint8), (640, 480)))[1]
    images: list[object] = []
    annotations: list[object] = []
    for index in range(count):
        name = f"clip{index // PICTURES_A_FOLDER}/frame{index % PICTURES_A_FOLDER}"
        boxes = rng.integers(10, 200, (BOXES_A_PICTURE, 4)).tolist()
        lines = (f"0 {(x + w / 2) / 640} {(y + h / 2) / 480} {w / 640} {h / 480}\n" for x, y, w, h in boxes)
        objects = (
            f"<object><name>car</name><bndbox><xmin>{x}</xmin><ymin>{y}</ymin>"
            f"<xmax>{x + w}</xmax><ymax>{y + h}</ymax></bndbox></object>"
            for x, y, w, h in boxes
        )
        for path, content in (
            (folder / f"voc/images/{name}.jpg", picture.tobytes()),
            (folder / f"voc/labels/{name}.txt", "".join(lines).encode()),
            (folder / f"voc/xml/{name}.xml", f"<annotation>{''.join(objects)}</annotation>".encode()),
        ):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        images.append({"id": index, "file_name": f"voc/images/{name}.jpg", "width": 640, "height": 480})
        annotations += [{"image_id": index, "category_id": 1, "bbox": box} for box in boxes]
    coco = {"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "car"}]}
    (folder / "coco.json").write_text(json.dumps(coco))
    (folder / "data.yaml").write_text("train: voc/images\nnames: [car]\n")
    return {"YOLO": folder / "data.yaml", "COCO": folder / "coco.json", "VOC": folder / "voc"}


def time_data_sets() -> None:
    for count in (2_000, 20_000):
        with tempfile.TemporaryDirectory(dir=WORK) as folder:
            for name, path in write_data_set(Path(folder), count).items():
                started = time.perf_counter()
                loaded = len(load_dataset(path).train)
                print(f"{name:4} {loaded:6} pictures {time.perf_counter() - started:5.1f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["runs", "commands", "data"])
    parser.add_argument("--only", action="append", choices=[*PRETRAINED, *UNTRAINED], metavar="MODEL")
    arguments = parser.parse_args()
    require_data()
    print(machine(), flush=True)
    with tempfile.TemporaryDirectory(dir=WORK) as cache:
        os.environ["SCENEWATCH_CACHE"] = cache
        if "runs" in arguments.parts:
            time_runs(arguments.only or [*PRETRAINED, *UNTRAINED])
        if "commands" in arguments.parts:
            time_commands()
        if "data" in arguments.parts:
            time_data_sets()


if __name__ == "__main__":
    main()
