import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from detectors.datasets import DatasetError, load_dataset
from tests.detectors.datasets.making import BOX, coco, labels, problems, write


def one_picture(folder, document):
    return write(folder, {"a.jpg": None, "labels.json": document})


@pytest.mark.parametrize(
    "annotation",
    [
        {"bbox": ["20", "10", "80", "50"], "image_id": "1", "category_id": 8.0},
        {"bbox": [], "segmentation": [[20, 10, 30, 10, 30, 20], [90, 50, 100, 60, 95, 55]]},
    ],
)
def test_loose_annotations(annotation, tmp_path):
    assert labels(load_dataset(one_picture(tmp_path, coco(**annotation)))) == [[("truck", *BOX)]]


def test_crowds_and_areas_are_kept(tmp_path):
    [sample] = load_dataset(one_picture(tmp_path, coco(iscrowd=1, area=123))).train
    assert (sample.ignored.tolist(), sample.crowd.tolist(), sample.areas.tolist()) == ([True], [True], [123])


@pytest.mark.parametrize("parent", ["vehicles", "truck"])
def test_roboflows_parent_category_is_no_class(parent, tmp_path):
    document = coco()
    for category in document["categories"]:
        category["supercategory"] = parent
    document["categories"].insert(0, {"id": 0, "name": parent, "supercategory": "none"})
    assert load_dataset(one_picture(tmp_path, document)).class_names == ("car", "truck")


def test_splits_may_number_their_classes_differently(tmp_path):
    renumbered = coco("b.jpg", category_id=3) | {"categories": [{"id": 3, "name": "truck"}]}
    dataset = load_dataset(
        write(tmp_path, {"a.jpg": None, "b.jpg": None, "train.json": coco(), "val.json": renumbered})
    )
    assert labels(dataset, "val") == labels(dataset, "train")


@pytest.mark.parametrize(
    ("document", "name", "place", "words"),
    [
        (coco(category_id=9), "labels.json", "annotation 5", "category_id 9"),
        (coco(image_id=2), "labels.json", "annotation 5", "image_id 2"),
        (coco(bbox=[1, 2, 3]), "labels.json", "annotation 5", "'bbox' must be"),
        (coco("gone.jpg"), "gone.jpg", None, "cannot be opened"),
        (coco() | {"images": coco()["images"] * 2}, "labels.json", None, "two images"),
        ('{\n"images": [,]}', "labels.json", 2, "not valid JSON"),
    ],
)
def test_problems_are_placed(document, name, place, words, tmp_path):
    [problem] = problems(one_picture(tmp_path, document))
    assert problem[:2] == (name, place) and words in problem[2]


FIELDS = [
    (part, key) for part, records in coco(area=1, iscrowd=0, segmentation=[]).items() for key in records[0]
]
ANY_JSON = st.recursive(
    st.none() | st.floats() | st.integers() | st.text(max_size=3), lambda v: st.lists(v, max_size=4)
)


@given(st.sampled_from(FIELDS), ANY_JSON)
def test_any_value_gives_a_box_in_the_picture_or_a_problem(tmp_path_factory, field, value):
    document = coco()
    document[field[0]][0][field[1]] = value
    try:
        [sample] = load_dataset(one_picture(tmp_path_factory.mktemp("coco"), json.dumps(document))).train
    except DatasetError as error:
        assert error.problems
    else:
        assert ((sample.boxes >= 0) & (sample.boxes <= [200, 100] * 2)).all()
