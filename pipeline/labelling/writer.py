"""Writing labelled frames as a YOLO data set that Scenewatch, Ultralytics and CVAT all read."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml

from detectors.datasets.yolo import MODEL_LABELLED_FILE
from detectors.preview import Shown, places_shown, save_preview
from pipeline.labelling.survey import Candidate
from sinks.jpeg import jpeg

_JPEG_QUALITY = 92


@dataclass(frozen=True)
class Entry:
    candidate: Candidate
    split: str
    image: Path
    """Relative to the data set's folder."""
    size: tuple[int, ...]
    boxes: np.ndarray
    """(N, 4) corners, in pixels."""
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
        self._write(path, jpeg(image, _JPEG_QUALITY))
        self.entries.append(Entry(candidate, split, path, image.shape[1::-1], boxes, names))

    def box_counts(self) -> Counter[str]:
        return Counter(name for entry in self.entries for name in entry.names)

    def finish(self, class_names: Sequence[str], provenance: Mapping[str, object]) -> None:
        ids = {name: index for index, name in enumerate(class_names)}
        for entry in self.entries:
            starts, ends = entry.boxes[:, :2] / entry.size, entry.boxes[:, 2:] / entry.size
            rows = np.hstack([(starts + ends) / 2, ends - starts])
            lines = (
                f"{ids[name]} {x:.6f} {y:.6f} {w:.6f} {h:.6f}\n"
                for name, (x, y, w, h) in zip(entry.names, rows, strict=True)
            )
            self._write(Path("labels", entry.split, f"{entry.image.stem}.txt"), "".join(lines).encode())

        description = {split: f"images/{split}" for split in sorted({entry.split for entry in self.entries})}
        text = yaml.safe_dump({**description, "names": dict(enumerate(class_names))}, sort_keys=False)
        self._write(Path("data.yaml"), f"# Model-labelled: see {MODEL_LABELLED_FILE}.\n{text}".encode())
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
        self._write(
            Path(MODEL_LABELLED_FILE),
            json.dumps({"note": note, **provenance, "frames": frames}, indent=1).encode(),
        )
        shown = [
            Shown(self._folder / e.image, e.boxes, np.array([ids[name] for name in e.names], int), e.names)
            for e in (self.entries[place] for place in places_shown(len(self.entries)))
        ]
        save_preview(self._folder / "preview.jpg", shown)

    def _write(self, path: Path, content: bytes) -> None:
        (self._folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self._folder / path).write_bytes(content)
