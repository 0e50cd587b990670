"""Writing labelled frames as a YOLO data set that Scenewatch, Ultralytics and CVAT all read."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import cv2
import numpy as np
import supervision as sv
import yaml

from detectors.datasets.yolo import MODEL_LABELLED_FILE
from detectors.images import read_image
from pipeline.labelling.survey import Candidate

_JPEG_QUALITY = 92
_NAMED_FROM_PX = 24
_PREVIEW_TILES = 12
_PREVIEW_TILE_SIZE = (640, 360)


@dataclass(frozen=True)
class Entry:
    candidate: Candidate
    split: str
    image: Path
    """Relative to the data set's folder."""
    boxes: np.ndarray
    """(N, 4) corners, in fractions of the picture."""
    names: list[str]


class DatasetWriter:
    """Pictures are written as they come. Labels wait until the end, when the classes are known."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.entries: list[Entry] = []

    def add(
        self, candidate: Candidate, split: str, image: np.ndarray, boxes: np.ndarray, names: list[str]
    ) -> None:
        path = Path("images", split, f"{candidate.footage.name}_{candidate.index:06d}.jpg")
        _write_jpeg(self._folder / path, image)
        self.entries.append(Entry(candidate, split, path, boxes / (image.shape[1::-1] * 2), names))

    def box_counts(self) -> Counter[str]:
        return Counter(name for entry in self.entries for name in entry.names)

    def finish(self, class_names: Sequence[str], provenance: Mapping[str, object]) -> None:
        ids = {name: index for index, name in enumerate(class_names)}
        for entry in self.entries:
            rows = np.hstack(
                [(entry.boxes[:, :2] + entry.boxes[:, 2:]) / 2, entry.boxes[:, 2:] - entry.boxes[:, :2]]
            )
            lines = (
                f"{ids[name]} {x:.6f} {y:.6f} {w:.6f} {h:.6f}\n"
                for name, (x, y, w, h) in zip(entry.names, rows, strict=True)
            )
            self._write_text(Path("labels", entry.split, f"{entry.image.stem}.txt"), "".join(lines))

        description = {split: f"images/{split}" for split in sorted({entry.split for entry in self.entries})}
        text = yaml.safe_dump({**description, "names": dict(enumerate(class_names))}, sort_keys=False)
        self._write_text(Path("data.yaml"), f"# Model-labelled: see {MODEL_LABELLED_FILE}.\n{text}")
        frames = [
            {
                "image": entry.image.as_posix(),
                "source": str(entry.candidate.footage.path),
                "frame": entry.candidate.index,
                "media_s": round(entry.candidate.time_s, 3),
            }
            for entry in self.entries
        ]
        note = "A model made these labels. Delete this file once they have been checked."
        self._write_text(
            Path(MODEL_LABELLED_FILE), json.dumps({"note": note, **provenance, "frames": frames}, indent=1)
        )
        _write_jpeg(self._folder / "preview.jpg", self._preview(ids))

    def _preview(self, ids: Mapping[str, int]) -> np.ndarray:
        places = np.unique(np.linspace(0, len(self.entries) - 1, _PREVIEW_TILES).round().astype(int))
        columns = min(3, len(places))
        width, height = _PREVIEW_TILE_SIZE
        sheet = np.zeros((-(-len(places) // columns) * height, columns * width, 3), np.uint8)
        for number, entry in enumerate(self.entries[place] for place in places):
            tile = sv.resize_image(
                read_image(self._folder / entry.image), _PREVIEW_TILE_SIZE, keep_aspect_ratio=True
            )
            class_ids = np.array([ids[name] for name in entry.names], int)
            boxes = sv.Detections(entry.boxes * (tile.shape[1::-1] * 2), class_id=class_ids)
            tile = sv.BoxAnnotator(thickness=1).annotate(tile, boxes)
            # Names on distant objects would hide them. Their colour tells the class.
            near = boxes.xyxy[:, 2] - boxes.xyxy[:, 0] >= _NAMED_FROM_PX
            named = sv.Detections(boxes.xyxy[near], class_id=class_ids[near])
            names = list(compress(entry.names, near))
            tile = sv.LabelAnnotator(text_scale=0.35, text_padding=1).annotate(tile, named, names)
            top, left = number // columns * height, number % columns * width
            sheet[top : top + tile.shape[0], left : left + tile.shape[1]] = tile
        return sheet

    def _write_text(self, path: Path, text: str) -> None:
        (self._folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self._folder / path).write_text(text, encoding="utf-8")


def _write_jpeg(path: Path, image: np.ndarray) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes())
