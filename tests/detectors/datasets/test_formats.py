"""The layouts that labelling tools export all give the same data."""

import pytest

from detectors.datasets import load_dataset
from tests.detectors.datasets.making import BOX, YOLO_LINE, coco, labels, problems, voc, write

NAMES = "names: [car, truck]\n"
ULTRALYTICS = {
    "images/train/a.jpg": None,
    "labels/train/a.txt": YOLO_LINE,
    "images/val/b.jpg": None,
    "labels/val/b.txt": YOLO_LINE,
}
ROBOFLOW = {
    "train/images/a.jpg": None,
    "train/labels/a.txt": YOLO_LINE,
    "valid/images/b.jpg": None,
    "valid/labels/b.txt": YOLO_LINE,
}
LAYOUTS = {
    "ultralytics": ULTRALYTICS
    | {"set.yml": "path: ../datasets/set\ntrain: images/train\nval: [images/val]\ntest:\n" + NAMES},
    "roboflow-yolo": ROBOFLOW
    | {"data.yaml": "train: ../train/images\nval: ../valid/images\ntest: ../test/images\nnc: 2\n" + NAMES},
    "moved-from-windows": ROBOFLOW
    | {"data.yaml": "train: C:\\sets\\x\\train\\images\nval: /gone/x/valid/images\n" + NAMES},
    "cvat-ultralytics": ULTRALYTICS
    | {
        "data.yaml": "path: .\nTrain: Train.txt\nValidation: Validation.txt\nnames:\n  0: car\n  1: truck\n",
        "Train.txt": "data/images/train/a.jpg\n",
        "Validation.txt": "./images/val/b.jpg\n",
    },
    "cvat-yolo-1.1": {
        "obj.names": "car\ntruck\n",
        "obj.data": "classes = 2\n",
        "train.txt": "data/obj_train_data/a.jpg\n",
        "valid.txt": "data/obj_valid_data/b.jpg\n",
        "obj_train_data/a.jpg": None,
        "obj_train_data/a.txt": YOLO_LINE,
        "obj_valid_data/b.jpg": None,
        "obj_valid_data/b.txt": YOLO_LINE,
    },
    "labelimg-yolo": ULTRALYTICS
    | {"labels/train/classes.txt": "car\n", "labels/val/classes.txt": "car\ntruck\n"},
    "windows-habits": {
        "Data.YAML": "\ufeffTrain: images\\train\r\n\r\nval: images/val\r\n" + NAMES,
        "Images/Train/Caf\u00e9 1.2.JPG": None,
        "Labels/train/cafe\u0301 1.2.TXT": "\ufeff\r\n 1\t0.3  0.35 .4 5e-1 \r\n\r\n",
        "Images/Train/._litter.jpg": b"\0\5",
        "Images/Train/Thumbs.db": b"\0",
        "Images/Val/b.png": None,
        "Labels/Val/b.txt": YOLO_LINE.strip(),
    },
    "roboflow-coco": {
        "train/_annotations.coco.json": coco(),
        "train/a.jpg": None,
        "valid/_annotations.coco.json": coco(),
        "valid/a.jpg": None,
    },
    "cvat-coco": {
        "annotations/instances_Train.json": coco(),
        "images/Train/a.jpg": None,
        "annotations/instances_Validation.json": coco("cam 2/a.jpg"),
        "images/Validation/cam 2/a.jpg": None,
    },
    "coco-2017": {
        "annotations/instances_train2017.json": coco(),
        "annotations/captions_train2017.json": {"images": []},
        "train2017/a.jpg": None,
        "annotations/instances_val2017.json": coco("D:\\photos\\a.jpg"),
        "val2017/a.jpg": None,
    },
    "roboflow-voc": {"train/a.jpg": None, "train/a.xml": voc(), "valid/a.jpg": None, "valid/a.xml": voc()},
    "voc-devkit": {
        "VOC2012/JPEGImages/a.jpg": None,
        "VOC2012/JPEGImages/b.jpg": None,
        "VOC2012/SegmentationClass/a.png": None,
        "VOC2012/Annotations/a.xml": voc(),
        "VOC2012/Annotations/other.xml": voc(filename="b.jpg"),
        "VOC2012/ImageSets/Main/trainval.txt": "a\nb\n",
        "VOC2012/ImageSets/Main/val.txt": "\ufeffB.jpg\r\n\r\n",
        "VOC2012/ImageSets/Main/truck_train.txt": "a  1\n",
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout(layout, tmp_path, caplog):
    dataset = load_dataset(write(tmp_path / "test run", LAYOUTS[layout]))
    assert labels(dataset, "train") == labels(dataset, "val") == [[("truck", *BOX)]]
    assert dataset.train[0].path != dataset.val[0].path
    assert not caplog.records


@pytest.mark.parametrize(
    ("files", "entry"),
    [
        ({"a.jpg": None, "a.xml": voc()}, ""),
        ({"a.jpg": None, "a.txt": YOLO_LINE, "classes.txt": "car\ntruck"}, ""),
        (
            {"images/a.jpg": None, "labels/a.txt": YOLO_LINE, "labels/classes.txt": "car\ntruck"},
            "labels/classes.txt",
        ),
        ({"images/a.jpg": None, "result.json": coco()}, "result.json"),
        ({"images/default/a.jpg": None, "annotations/instances_default.json": coco()}, ""),
    ],
)
def test_data_without_splits_is_training_data(files, entry, tmp_path):
    dataset = load_dataset(write(tmp_path / "test run", files) / entry)
    assert (labels(dataset), dataset.val) == ([[("truck", *BOX)]], [])


@pytest.mark.parametrize(
    ("files", "entry", "advice"),
    [
        ({}, "missing", "no such file"),
        ({"set.zip": b"PK"}, "set.zip", "unpack"),
        ({"a.jpg": None, "a.txt": YOLO_LINE}, "", "classes.txt"),
        ({"annotations.xml": "<annotations/>"}, "", "export the task as"),
        ({"a.yaml": NAMES, "b.yaml": NAMES}, "", "name one"),
        ({"a/data.yaml": NAMES, "b/data.yaml": NAMES}, "", "lies deeper"),
        (ROBOFLOW | {"data.yaml": NAMES}, "valid", "only a part"),
        ({"a/classes.txt": "car", "b/classes.txt": "bus"}, "", "other classes"),
        ({"a.jpg": None, "classes.txt": "car"}, "", "has a box"),
        ({"a.jpg": None, "a.xml": voc(), "b.jpg": None, "b.txt": YOLO_LINE}, "", "one format"),
        ({"test/a.jpg": None, "test/a.xml": voc()}, "", "only has test"),
    ],
)
def test_refusals_say_what_to_do(files, entry, advice, tmp_path):
    [(_, _, message)] = problems(write(tmp_path, files) / entry)
    assert advice in message


def test_links_are_followed_but_not_in_circles(tmp_path):
    write(tmp_path, {"store/a.jpg": None, "set/labels/a.txt": YOLO_LINE, "set/classes.txt": "car\ntruck"})
    (tmp_path / "set/images").symlink_to(tmp_path / "store")
    (tmp_path / "store/loop").symlink_to(tmp_path / "store")
    assert labels(load_dataset(tmp_path / "set")) == [[("truck", *BOX)]]


@pytest.mark.parametrize(
    ("name", "classes", "pictures", "boxes", "ignored"),
    [
        ("fog_dawn", 6, (204, 51), 1411 + 356, 0),
        ("construction_vehicles", 3, (302, 75), 355 + 88, 0),
        ("thermal_hit_uav", 4, (500, 120), 4691 + 970 + 4 * 29, 4 * 29),
        ("voc100", 20, (0, 100), 273, 38),
    ],
)
def test_real_sets_have_their_published_sizes(shared, name, classes, pictures, boxes, ignored):
    dataset = load_dataset(shared / "datasets" / name)
    samples = dataset.train + dataset.val
    assert (len(dataset.class_names), (len(dataset.train), len(dataset.val))) == (classes, pictures)
    assert (sum(len(s.boxes) for s in samples), sum(s.ignored.sum() for s in samples)) == (boxes, ignored)
