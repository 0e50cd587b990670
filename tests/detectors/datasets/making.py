"""Small data sets on disk. Pictures are 200x100, and each labelled one holds a truck at BOX."""

import json

import pytest
from PIL import ExifTags, Image

from detectors.datasets import DatasetError, load_dataset

BOX = [20, 10, 100, 60]
YOLO_LINE = "1 0.3 0.35 0.4 0.5\n"
YAML = "train: images/train\nnames: [car, truck]\n"


def picture(path, size=(200, 100), orientation=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.new("RGB", size, "grey").save(path, exif=exif)


def write(folder, files):
    """None makes a picture, a dict JSON, and text or bytes themselves."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            picture(path)
        else:
            content = json.dumps(content) if isinstance(content, dict | list) else content
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def voc_object(name="truck", box=BOX, extra=""):
    sides = "".join(
        f"<{tag}>{value}</{tag}>" for tag, value in zip(["xmin", "ymin", "xmax", "ymax"], box, strict=True)
    )
    return f"<object><name>{name}</name>{extra}<bndbox>{sides}</bndbox></object>"


def voc(*objects, size=(200, 100), filename="stale.jpg"):
    head = f"<filename>{filename}</filename><size><width>{size[0]}</width><height>{size[1]}</height></size>"
    return "\n".join([f"<annotation>{head}", *(objects or [voc_object()]), "</annotation>"])


def coco(file_name="a.jpg", **annotation):
    return {
        "images": [{"id": 1, "file_name": file_name, "width": 200, "height": 100}],
        "categories": [{"id": 3, "name": "car"}, {"id": 8, "name": "truck"}],
        "annotations": [{"id": 5, "image_id": 1, "category_id": 8, "bbox": [20, 10, 80, 50]} | annotation],
    }


def labels(dataset, split="train"):
    """Each picture's boxes as (name, x1, y1, x2, y2)."""
    return [
        [(dataset.class_names[c], *box) for c, box in zip(s.class_ids, s.boxes.round().tolist(), strict=True)]
        for s in getattr(dataset, split)
    ]


def problems(path):
    """Each problem as (file name, place, message)."""
    with pytest.raises(DatasetError) as raised:
        load_dataset(path)
    return [(problem.path.name, problem.place, problem.message) for problem in raised.value.problems]
