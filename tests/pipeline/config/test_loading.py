import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.config.classes import with_model_classes
from pipeline.config.loading import load_settings
from pipeline.config.shapes import Line
from pipeline.errors import UsageError
from pipeline.rules.layout import lay_out

CONFIG = """\
classes: [car, truck]
lines:
  gate: [0, 0.5, 1, 0.5]
zones:
sources:
  - a.mp4
  - input: b.mp4
    name: no
    classes: [person]
    lines: {door: {points: [[1, 2], [30, 40]], directions: {left: out}}}
"""


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        (tmp_path / "c.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_settings(tmp_path / "c.yaml", options)

    return load


def test_sources_inherit_from_the_run_and_lie_beside_the_config(load, tmp_path):
    first, second = load(CONFIG).sources
    assert (first.input, first.classes, list(first.lines)) == (
        str(tmp_path / "a.mp4"),
        ["car", "truck"],
        ["gate"],
    )
    assert (second.name, second.classes, list(second.lines)) == ("no", ["person"], ["gate", "door"])
    assert first.lines["gate"].pixels((200, 100)) == ((0, 50), (200, 50))
    assert second.lines["door"].pixels((200, 100)) == ((1, 2), (30, 40))


def test_options_override_the_config_for_every_source(load):
    second = load(CONFIG, classes="bus, car", lines={"door": "5,5,9,9"}, model=None).sources[1]
    assert (second.classes, second.lines["door"].points) == (["bus", "car"], [(5, 5), (9, 9)])
    (only,) = load(CONFIG, sources=["x.mp4"]).sources
    assert (only.input, list(only.lines)) == ("x.mp4", ["gate"])


@pytest.mark.parametrize(
    "saved",
    [CONFIG.encode("utf-8-sig"), CONFIG.encode("utf-16"), CONFIG.replace("\n", "\r\n\r\n")],
    ids=range(3),
)
def test_files_as_editors_save_them_read_the_same(load, saved):
    assert load(saved) == load(CONFIG)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model: x\nclases: [car]", r"c.yaml:2: clases: unknown key. Did you mean 'classes'\?"),
        ("zones:\n  yard:\n    points: [0,0,1,0,1,1]\n    dwell: 3", r":4: zones.yard.dwell: .* 'dwell_s'"),
        (
            "sources:\n  - input: a\n    lines:\n      g: {point: [1]}",
            r":4: sources\[0\].lines.g.point: .* 'points'",
        ),
        ("xyzzy: 1", "Valid keys: .*classes"),
        ("\nlines: {gate: [1, 2, 3]}", ":2: lines.gate.points: 3 numbers do not make X,Y pairs"),
        ("lines: {gate: [5, 5, 5, 5]}", "two different ends"),
        ("lines: {gate: [0, 0, nan, 5]}", "finite"),
        ("lines: {g: {points: [0, 0, 9, 1], directions: {up: down}}}", "different names"),
        ("zones: {yard: [0, 0, 5, 5, 9, 9]}", "not in a row"),
        ("lines:\n  a: [0, 0, 1, 1]\n  a: [0, 1, 1, 0]", ":3: 'a' is given twice"),
        ("runtime: onnx", "should be 'auto', 'openvino' or 'torch'"),
        ("out: ${NOT_SET_ANYWHERE}", "NOT_SET_ANYWHERE is not set"),
        ("lines:\n\tgate: 1", ":2: not valid YAML"),
        ("- car", "'key: value' lines"),
        ("model: é".encode("cp1252"), "not UTF-8"),
        pytest.param("a: " + "[" * 5000, "nested|not valid", id="deep"),
        pytest.param("a: &a [*a]", "aliases", id="endless"),
        ("duration: 5m", "duration: should be a number, with no unit"),
        ("video: maybe", "should be true or false"),
        ("sources: clip.mp4", "should be a list"),
        ("lines:\n  - gate: [0, 0, 1, 1]", "'key: value' lines"),
        ("lines: {gate: '0'}", "one number is no shape"),
        ("sources: [~no-such-user/a.mp4]", "Start it with ~/"),
        ("sources: [{input: a, start: '2027-01-03T08:00:00'}]", "offset from UTC"),
        pytest.param(f"zones: {{a: {[1] * 2002}}}", "more than 1,000 entries", id="corners"),
        pytest.param("a: " + "[" * 900_000 + "]" * 900_000, "nested", id="deeper than the stack"),
        pytest.param(f"a: &a {'1,' * 400_000}\nb: [{'*a,' * 20}]", "5 MB of text", id="repeated text"),
        pytest.param("#" * 3_000_000, "too large", id="huge"),
    ],
)
def test_mistakes_get_one_line_with_the_place_and_remedy(load, text, message):
    with pytest.raises(UsageError, match=message) as error:
        load(text)
    assert "\n" not in str(error.value)


def test_errors_never_quote_a_password(load):
    for text in (
        "sources: [rtsp://u:hunter2@h/a",
        "sources: rtsp://u:hunter2@h/a",
        "- rtsp://u:hunter2@h",
        "sources: ['admin:hunter2@10.0.0.2']",
        "sources: ['rtsp:/admin:hunter2@camera/a']",
        "sources: ['rtsp//admin:hunter2@camera:554']",
    ):
        with pytest.raises(UsageError) as error:
            load(text)
        assert "hunter2" not in str(error.value)


@given(
    st.lists(st.integers(-5000, 5000), min_size=4, max_size=4, unique=True),
    st.sampled_from([",", ", ", " ", ";"]),
)
def test_coordinates_read_the_same_however_they_are_written(numbers, separator):
    forms = [separator.join(map(str, numbers)), numbers, [numbers[:2], numbers[2:]], {"points": numbers}]
    assert {tuple(Line.model_validate(form).points) for form in forms} == {
        (tuple(numbers[:2]), tuple(numbers[2:]))
    }


@given(st.text("lines:gat -[]{},\n01.&*'\"#", max_size=40))
def test_any_text_loads_or_is_a_usage_error(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.yaml"
    path.write_text(text)
    try:
        assert load_settings(path).sources == []
    except UsageError as error:
        assert str(path) in str(error)


def test_classes_take_the_models_spelling_or_list_it(load):
    def classes(text):
        return with_model_classes(load(text, sources=["a"]).sources[0], ["car", "dump_truck", "N/A"]).classes

    assert classes("classes: [Dump Truck, CAR]") == ["car", "dump_truck"]
    with pytest.raises(
        UsageError, match=r"no class 'cars'. Did you mean 'car'\? Its classes: car, dump_truck\.$"
    ):
        classes("classes: cars")
    with pytest.raises(UsageError, match="watches 'dump_truck', which is not tracked"):
        classes("classes: car\nlines: {g: {points: [0, 0, 1, 1], classes: dump_truck}}")


def test_the_road_config_counts_vehicles_on_any_picture():
    settings = load_settings(Path(__file__).parents[3] / "configs/road.yaml")
    assert settings.lines["road"].pixels((200, 100)) == ((0, 65), (200, 65)) and "truck" in settings.classes


def test_a_config_can_be_read_without_its_cameras_secrets(tmp_path):
    (tmp_path / "c.yaml").write_text("kafka: broker:9092\nsources: ['rtsp://u:${NOT_SET_ANYWHERE}@h/a']")
    assert load_settings(tmp_path / "c.yaml", with_sources=False).kafka.servers == ["broker:9092"]


def test_a_source_can_switch_off_a_shared_shape(tmp_path):
    (config := tmp_path / "site.yaml").write_text(
        "lines: {a: '0,0,9,9', b: '0,0,9,9'}\nsources:\n- {input: one.mp4, lines: {a: off}}\n- two.mp4\n"
    )
    assert [list(source.lines) for source in load_settings(config).sources] == [["b"], ["a", "b"]]


def test_a_given_source_finds_its_entry_without_its_login_and_by_any_path(tmp_path, monkeypatch):
    (config := tmp_path / "site.yaml").write_text(
        "sources:\n- {input: 'rtsp://north/1', name: north}\n- {input: one.mp4, name: one}\n"
    )
    monkeypatch.chdir(tmp_path)
    given = ["rtsp://admin:secret@north/1", "./one.mp4", "rtsp://north/2"]
    sources = load_settings(config, {"sources": given}).sources
    assert [(source.input, source.name) for source in sources] == [
        *zip(given, ["north", "one", None], strict=True)
    ]


def test_a_pasted_no_break_space_is_named(tmp_path):
    (config := tmp_path / "site.yaml").write_text("traffic:\n  interval_s:\u00a060\n", encoding="utf-8")
    with pytest.raises(UsageError, match=r"site\.yaml:2: a no-break space"):
        load_settings(config)


def test_files_with_odd_names_are_not_taken_for_cameras(load):
    names = ["08:00@gate.mp4", r"C:\clips@site/a.mp4", "clips/08:00@gate/a.mp4"]
    assert [source.input for source in load("", sources=names).sources] == names


def test_a_feature_whose_entries_are_all_commented_out_is_pointed_out(load, caplog):
    [source] = load(
        "safety:\n  # distance_m: 3\nactivity: null\nsources:\n- input: a\n  incidents:\n"
    ).sources
    assert not (source.safety or source.incidents or source.activity)
    assert re.findall(r":(\d): '(\w+)' has nothing under it", caplog.text) == [
        ("1", "safety"),
        ("6", "incidents"),
    ]


def test_a_folder_called_site_is_not_the_model(load, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "own.pt").touch()
    assert [load(f"model: {name}").model for name in ("site", "own.pt")] == ["site", str(tmp_path / "own.pt")]


@pytest.mark.parametrize("points", ["0,0.5,1280,0.5", "0,0.5,1.05,0.5", "0.5,0,0.5,720"])
def test_fractions_among_pixels_are_pointed_out(load, points, caplog):
    [source] = load("", sources=["a"], lines={"gate": points, "fine": "0.5,300.5,1280,300"}).sources
    lay_out("a", source, (1280, 720))
    assert re.findall(r"line '(\w+)' mixes fractions with pixels", caplog.text) == ["gate"]


def test_a_bracket_may_follow_a_colon(load):
    assert load("lines: {gate:[0,0,9,9]}") == load("lines: {gate: [0, 0, 9, 9]}")


def test_names_as_people_type_them(load, monkeypatch):
    monkeypatch.setenv("CLASS", "car")
    settings = load("classes: ['${CLASS}']\nlines: {North\u00a0gate: [0, 0, 1, 1], a\u200cb: [0, 1, 1, 0]}")
    assert (settings.classes, list(settings.lines)) == (["car"], ["North gate", "a\u200cb"])


def test_a_file_name_need_not_be_unicode(load):
    assert load("", sources=["caf\udce9.mp4"]).sources[0].input == "caf\udce9.mp4"
