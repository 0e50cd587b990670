import pytest
from hypothesis import given
from hypothesis import strategies as st

from detectors.datasets import load_dataset
from detectors.datasets.yolo_labels import read_label_file
from tests.detectors.datasets.making import BOX, YAML, YOLO_LINE, labels, problems, write


def one_picture(folder, lines=YOLO_LINE, description=YAML):
    return write(folder, {"data.yaml": description, "images/train/a.jpg": None, "labels/train/a.txt": lines})


@pytest.mark.parametrize(
    ("line", "setting"),
    [
        ("1.0 0.3 0.35 0.4 0.5  # checked", ""),
        ("1 0.3 0.35 0.4 0.5 17", ""),
        ("1 0.3 0.35 0.4 0.5 0.93", ""),
        ("1 0.1 0.1 0.5 0.2 0.3 0.6", ""),
        ("1 0.1 0.1 0.5 0.1 0.5 0.6 0.1 0.6 17", ""),
        ("1 0.3 0.35 0.4 0.5 0.2 0.2 2 0.9 0.9 0", "kpt_shape: [2, 3]"),
    ],
    ids=["comment", "track", "score", "polygon", "tracked polygon", "pose"],
)
def test_every_kind_of_line_gives_its_box(line, setting, tmp_path):
    assert labels(load_dataset(one_picture(tmp_path, line, YAML + setting))) == [[("truck", *BOX)]]


def test_every_bad_line_is_named(tmp_path):
    bad = {
        "2 0.5 0.5 0.1 0.1": "0 to 1",
        "-1 0.5 0.5 0.1 0.1": "0 to 1",
        "0 0.5 0.5 0.1": "expected",
        "0 60 35 80 50": "divide pixels",
        "0 0,5 0,5 0,1 0,1": "'0,5' is not a number",
        "0 nan 0.5 0.1 0.1": "'nan' is not a number",
        "0 0.1 0.1 0.2 0.2 0.3 0.3 0.4": "pairs of x and y",
        "0 0.5 0.5 -0.1 0.1": "negative",
        "0 1.3 0.5 0.1 0.1": "outside",
    }
    found = problems(one_picture(tmp_path, "\n\n".join([YOLO_LINE.strip(), *bad])))
    assert [(name, line) for name, line, _ in found] == [("a.txt", line) for line in range(3, 21, 2)]
    assert all(words in message for words, (_, _, message) in zip(bad.values(), found, strict=True))


def test_class_names_stay_text(tmp_path):
    dataset = load_dataset(
        one_picture(tmp_path, description="train: images/train\nnames: [no, 007, 1.10, null, 挖掘机]")
    )
    assert dataset.class_names == ("no", "007", "1.10", "null", "挖掘机")


@pytest.mark.parametrize(
    ("description", "words"),
    [
        (YAML + "nc: 3", "'nc' is 3"),
        (YAML + "val: images/vall", "'val: images/vall' was not found"),
        ("train: images/train\nnames: {0: car, 2: truck}", "without gaps"),
        ("train: images/train\nnames: car", "must list"),
        ("train: images/train\nnames: [car", "not valid YAML"),
        ("", "expected the keys"),
        (YAML.encode("utf-16"), "UTF-8"),
    ],
)
def test_bad_descriptions(description, words, tmp_path):
    [(name, _, message)] = problems(one_picture(tmp_path, description=description))
    assert name == "data.yaml" and words in message


def test_backgrounds_are_kept_and_strays_are_mentioned(tmp_path, caplog):
    extra = {
        "images/train/b.jpg": None,
        "labels/train/b.txt": "",
        "images/train/c.jpg": None,
        "labels/train/d.txt": YOLO_LINE,
    }
    dataset = load_dataset(write(one_picture(tmp_path), extra))
    assert labels(dataset) == [[("truck", *BOX)], [], []]
    assert dataset.train[1].boxes.shape == (0, 4)
    assert "background: 1, such as c.jpg" in caplog.text and "d.txt: has no picture" in caplog.text


def test_one_label_file_for_two_pictures_is_ambiguous(tmp_path):
    [(_, _, message)] = problems(write(one_picture(tmp_path), {"images/train/a.png": None}))
    assert "a.jpg and a.png" in message


@given(
    st.lists(st.lists(st.sampled_from(["0", "1", "0.5", "-1", "1e999", "x", "#", "٣", "1_0"]), max_size=9))
)
def test_each_line_is_a_box_or_a_problem(tmp_path_factory, lines):
    path = tmp_path_factory.getbasetemp() / "labels.txt"
    path.write_text("\n".join(map(" ".join, lines)), encoding="utf-8")
    boxes, found = read_label_file(path, ["car", "truck"])
    filled = [number for number, fields in enumerate(lines, 1) if fields and fields[0] != "#"]
    assert sorted(item.place for item in [*boxes, *found]) == filled


def test_accents_written_apart_make_the_usual_name(tmp_path):
    write(tmp_path, {"a.jpg": None, "a.txt": YOLO_LINE, "classes.txt": "car\ncafe\u0301"})
    assert load_dataset(tmp_path).class_names == ("car", "caf\xe9")


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(20))


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("data.yaml", "train: images\nnames:\n 0: car\n 1: bus\n 1: truck", "'1' is given twice"),
        ("data.yaml", f"{ALIASES}{YAML}path: *a20", "check its aliases"),
        ("data.yaml", YAML + "#" * 10**6, "over 1 MB"),
        ("labels/train/a.txt", YOLO_LINE + " " * 20 * 10**6, "over 20 MB"),
        ("labels/train/a.txt", YOLO_LINE * 10_001 + "never read", "over 10,000 boxes"),
    ],
    ids=["twice", "aliases", "description", "labels", "boxes"],
)
def test_ambiguous_and_oversized_files_are_refused(tmp_path, name, text, words):
    write(
        tmp_path, {"data.yaml": YAML, "images/train/a.jpg": None, "labels/train/a.txt": YOLO_LINE, name: text}
    )
    ((file, _, message),) = problems(tmp_path)
    assert name.endswith(file) and words in message
