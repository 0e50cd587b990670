import pytest

from detectors.datasets import load_dataset
from tests.detectors.datasets.making import BOX, labels, problems, voc, voc_object, write

PART = (
    "<part><name>wheel</name><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>2</xmax><ymax>2</ymax></bndbox></part>"
)
POLYGON = "<polygon><x1>20</x1><y1>10</y1><x2>100</x2><y2>30</y2><x3>50</x3><y3>60</y3></polygon>"


@pytest.mark.parametrize(
    "text",
    [
        voc(voc_object(extra=PART)),
        voc(f"<object><name> truck </name>{POLYGON}</object>"),
        voc(voc_object(box=[" 20.0 ", 10, 100, 60]), size=(0, 0)),
        voc().replace("xmin", "XMin").encode("utf-16"),
    ],
)
def test_loose_files(text, tmp_path):
    assert labels(load_dataset(write(tmp_path, {"a.jpg": None, "a.xml": text}))) == [[("truck", *BOX)]]


def test_difficult_objects_are_ignored_but_are_no_crowd(tmp_path):
    text = voc(
        voc_object("car", extra="<difficult>1</difficult>"),
        voc_object(extra="<difficult>Unspecified</difficult>"),
    )
    [sample] = load_dataset(write(tmp_path, {"a.jpg": None, "a.xml": text})).train
    assert (sample.ignored.tolist(), sample.crowd.tolist()) == ([True, False], [False, False])


def test_names_that_differ_in_case_are_one_class(tmp_path, caplog):
    files = {"a.jpg": None, "a.xml": voc(voc_object("Truck")), "b.jpg": None, "b.xml": voc()}
    assert labels(load_dataset(write(tmp_path, files))) == [[("Truck", *BOX)]] * 2
    assert "one class" in caplog.text


def test_cvat_export_keeps_its_class_order_and_backgrounds(tmp_path):
    files = {
        "labelmap.txt": "# label:color_rgb:parts:actions\nbackground:0,0,0::\ntruck:1,2,3::\ncar:4,5,6::\n",
        "ImageSets/Main/default.txt": "north/a\nsouth/a\n",
        "JPEGImages/north/a.jpg": None,
        "JPEGImages/south/a.jpg": None,
        "Annotations/north/a.xml": voc(),
    }
    dataset = load_dataset(write(tmp_path, files))
    assert (dataset.class_names, labels(dataset)) == (("truck", "car"), [[("truck", *BOX)], []])


def test_every_bad_file_and_line_is_named(tmp_path):
    files = {f"JPEGImages/{name}.jpg": None for name in "ab"} | {
        "Annotations/a.xml": voc(
            voc_object(), voc_object(""), voc_object(box=[1, "x", 3, 4]), "<object><name>car</name></object>"
        ),
        "Annotations/b.xml": voc(voc_object("R&D")),
        "Annotations/c.xml": voc(),
        "ImageSets/Main/train.txt": "a\nb\nd\n",
    }
    places = {(name, line) for name, line, _ in problems(write(tmp_path, files))}
    assert places == {
        ("a.xml", 3),
        ("a.xml", 4),
        ("a.xml", 5),
        ("b.xml", 2),
        ("c.xml", None),
        ("train.txt", 3),
    }
