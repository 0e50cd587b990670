import re
from copy import deepcopy
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.config.document import Document
from pipeline.config.rewriting import rewritten
from pipeline.config.saving import save
from pipeline.errors import UsageError

CONFIGS = Path(__file__).parents[3] / "configs"
GATE = [["0", "0.5"], ["1", "0.5"]]


def changed(text, change, encoding="utf-8"):
    document = Document(Path("site.yaml"), text.encode(encoding))
    data = deepcopy(document.data)
    change(data)
    return rewritten(document, data).content.decode(encoding)


def add_gate(data):
    data.setdefault("lines", {})["gate"] = GATE


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# Nothing yet.\n", "# Nothing yet.\n\nlines:\n  gate: [[0, 0.5], [1, 0.5]]\n"),
        ("mot: on  # Why.", "mot: on  # Why.\n\nlines:\n  gate: [[0, 0.5], [1, 0.5]]"),
        ("lines:\n  # old: 1\nmot: on\n", "lines:\n  gate: [[0, 0.5], [1, 0.5]]\n  # old: 1\nmot: on\n"),
        (
            "lines:\n    a: ${A}\n\n# Of mot.\nmot: on\n",
            "lines:\n    a: ${A}\n    gate: [[0, 0.5], [1, 0.5]]\n\n# Of mot.\nmot: on\n",
        ),
        ('{"lines": {"a": "${A}"}}', '{"lines": {a: "${A}", gate: [[0, 0.5], [1, 0.5]]}}'),
    ],
)
def test_a_shape_is_added_where_a_person_would_put_it(before, after):
    assert changed(before, add_gate) == after


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_encoding_and_line_ends_stay(encoding):
    after = changed("lines:\r\n  Süd: 1,2,3,4  # Tür\r\n", add_gate, encoding)
    assert after == "lines:\r\n  Süd: 1,2,3,4  # Tür\r\n  gate: [[0, 0.5], [1, 0.5]]\r\n"


def test_removing_a_shape_keeps_every_comment():
    before = "lines:\n  a: 1\n  b:  # One.\n    points: '#2'  # Two.\n\n# Three.\nmot: on\n"
    after = changed(before, lambda data: data["lines"].pop("b"))
    assert after == "lines:\n  a: 1\n  # One.\n  # Two.\n\n# Three.\nmot: on\n"


def test_a_renamed_shape_keeps_its_place_and_a_name_stays_text():
    after = changed("lines:\n  a: 1  # One.\n  b: 2\n", lambda data: data.update(lines={"no": "1", "b": "2"}))
    assert after == 'lines:\n  "no": 1  # One.\n  b: 2\n'


def test_a_bare_source_becomes_an_entry():
    def change(data):
        data["sources"][0] = {"input": data["sources"][0], "lines": {"gate": GATE}}

    assert changed("sources:\n- rtsp://a:${P}@north\n- b.mp4\n", change) == (
        'sources:\n- input: "rtsp://a:${P}@north"\n  lines:\n    gate: [[0, 0.5], [1, 0.5]]\n- b.mp4\n'
    )


def test_an_alias_is_changed_alone_and_its_anchor_is_refused():
    text = "lines: &both\n  a: 1\nzones: *both\n"
    assert changed(text, lambda data: data["zones"].update(a="2")) == "lines: &both\n  a: 1\nzones: {a: 2}\n"
    with pytest.raises(UsageError, match="anchor"):
        changed(text, lambda data: data["lines"].update(a="2"))


NAMES = st.text(
    st.characters(categories=["L", "N", "P", "S"], include_characters=" "), min_size=1, max_size=6
)
POINTS = st.lists(st.lists(st.sampled_from(["0", "-3", "0.25"]), min_size=2, max_size=2), min_size=1)
SHAPES = st.dictionaries(
    NAMES | st.just("road"), POINTS | st.fixed_dictionaries({"points": POINTS}), max_size=3
)


@given(st.sampled_from(["road.yaml", "cameras.yaml", "foggy-road.yaml"]), SHAPES, SHAPES)
def test_any_shapes_are_read_back_and_no_comment_or_reference_is_lost(config, lines, zones):
    document = Document(CONFIGS / config)
    data = deepcopy(document.data)
    for scope in data.get("sources", [data]):
        for kind, shapes in {"lines": lines, "zones": zones}.items():
            scope.pop(kind, None)
            scope.update({kind: shapes} if shapes else {})
    after = rewritten(document, data)
    assert after.data == data
    assert all(kept in after.content for kept in re.findall(rb"#.*|\$\{\w+\}", document.content))


def test_saving_keeps_a_link_and_the_permissions(tmp_path):
    (real := tmp_path / "real.yaml").write_text("mot: on\n")
    real.chmod(0o600)
    (link := tmp_path / "link.yaml").symlink_to(real)
    save(Document(link, b"mot: off\n"))
    assert (real.read_text(), real.stat().st_mode & 0o777, link.is_symlink()) == ("mot: off\n", 0o600, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link.yaml", "real.yaml"]


def test_a_change_past_the_size_limit_says_so():
    with pytest.raises(UsageError, match="too large"):
        changed(f"# {'x' * 1_999_980}\nmot: on\n", add_gate)
