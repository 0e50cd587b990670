import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from pipeline.config.loading import load_settings
from pipeline.ground import Ground
from pipeline.web.console import Console
from pipeline.web.drawing.editor import Editor
from pipeline.web.drawing.grid import metre_grid
from pipeline.web.drawing.shapes import Drawing, DrawnPoint, DrawnShape
from tests.pipeline.web.consoles import GATE, redraw, served

CONFIG = """\
# The site.
lines:
  road: [[0, 100], [320, 100]]  # In pixels.
zones:
  bay:
    points: [[0, 0], [0.5, 0], [0.5, 0.5]]
    dwell_s: ${DWELL}
    forbidden: [person]
"""
KNOWN = [
    {"pixel": pixel, "metres": metres}
    for pixel, metres in zip(
        [[60, 170], [260, 170], [190, 60], [130, 60]], [[0, 0], [7, 0], [7, 30], [0, 30]], strict=True
    )
]


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("DWELL", "20")
    (path := tmp_path / "site.yaml").write_text(CONFIG)
    return path


@pytest.fixture
def client(results, config):
    with served(results, config) as client:
        yield client


def add(shape):
    return lambda drawing: drawing["shapes"].append(shape)


def lines_by_source(client, config):
    given = [source["input"] for source in client.get("/api/sources").json()["sources"]]
    sources = load_settings(config, {"sources": given}).sources
    return [{name: line.points for name, line in source.lines.items()} for source in sources]


def test_only_what_was_changed_is_written(client, config):
    def change(drawing):
        road, bay = drawing["shapes"]
        road["points"][1], bay["name"] = [320, 120], "yard"
        bay["points"][2] = [160, 180]
        drawing["shapes"].append(GATE | {"directions": {"down": "in"}})

    assert redraw(client, "north").is_success and config.read_text() == CONFIG
    assert "scenewatch replay" in redraw(client, "north", change).json()["replay"]
    gate = "  gate:\n    points: [[0, 0.5], [1, 0.5]]\n    directions: {down: in}\nzones"
    expected = CONFIG.replace("320, 100", "320, 120").replace("bay", "yard").replace("0.5, 0.5", "0.5, 1")
    assert config.read_text() == expected.replace("zones", gate)


def test_one_source_can_differ_from_the_others(client, config):
    assert redraw(client, "north", lambda drawing: drawing["shapes"][0].update(GATE), shared=False).is_success
    north, south = lines_by_source(client, config)
    assert (north, list(south)) == ({"gate": [(0, 90), (320, 90)]}, ["road"])


def test_without_a_config_the_results_get_one_with_the_rules_of_their_run(results):
    with served(results) as client:
        assert redraw(client, "south", add(GATE), calibration=KNOWN).is_success
        assert [list(lines) for lines in lines_by_source(client, results / "rules.yaml")] == [
            ["<b>gate", "gate"]
        ] * 2
        assert client.get("/api/sources/north/drawing").json()["drawing"]["calibration"][1]["metres"] == [
            7,
            0,
        ]
        assert {track["label"] for track in client.get("/api/sources/north/tracks").json()} == {
            "car",
            "truck",
        }


def test_a_new_mask_on_finished_results_needs_a_fresh_run(client):
    mask = {"kind": "masks", "name": "sky", "points": [[0, 0], [320, 0], [320, 30]]}
    assert [redraw(client, "north", add(shape)).json()["new_masks"] for shape in (GATE, mask)] == [
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"shapes": [GATE | {"name": "${HOME}"}]}, "stands for a variable"),
        ({"shapes": [GATE | {"directions": {"up": "${HOME}"}}]}, "stands for a variable"),
        ({"shapes": [GATE | {"name": "a\nmodel: x"}]}, "one line"),
        ({"shapes": [GATE, GATE]}, "two lines are called"),
        ({"shapes": [GATE | {"points": [[5, 5], [5, 5]]}]}, "two different ends"),
        ({"shapes": [GATE | {"directions": {"left": "in"}}]}, "cannot be renamed"),
        ({"shapes": [GATE | {"kind": "sources"}]}, "kind"),
        ({"model": "other.pt"}, "not permitted"),
        ({"calibration": KNOWN[:3]}, "four or more"),
    ],
)
def test_what_is_wrong_is_not_saved(client, config, fields, reason):
    answer = redraw(client, "north", **fields)
    assert (answer.status_code, config.read_text()) == (422, CONFIG)
    assert reason in answer.json()["detail"]


def test_an_edit_by_hand_is_kept_or_stops_the_save(client, config):
    def after_edit(old, new):
        def change(drawing):
            config.write_text(config.read_text().replace(old, new))
            drawing["shapes"].append(GATE | {"name": new})

        return redraw(client, "north", change)

    assert after_edit("The site", "Our site").is_success and "Our site" in config.read_text()
    assert after_edit("320, 100", "300, 100").status_code == 409
    assert "site.yaml:2" in after_edit("lines", "liness").json()["detail"]
    assert "liness" in client.get("/api/sources/north/drawing").json()["problem"]


NAMES = st.sampled_from(["a", "b", "c", "no"])
EDITS = st.dictionaries(NAMES, st.tuples(st.none() | NAMES, st.sampled_from([10, 20, 30])), max_size=3)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.sampled_from(["north", "south"]), EDITS, st.booleans()), min_size=1, max_size=3))
def test_any_saves_are_read_back_and_leave_other_sources_alone(results, config, saves):
    def lines(name):
        return {shape.name: shape.points[0][1] for shape in Editor(console, name).read().drawing.shapes}

    config.write_text("lines:\n  a: 0,10,99,10  # Kept.\n  b: {points: [[0, 20], [99, 20]]}\n")
    console = Console(results, config)
    for name, edits, shared in saves:
        other = "south" if name == "north" else "north"
        before, editor = lines(other), Editor(console, name)
        shapes = [
            DrawnShape(kind="lines", name=line, was=was, points=[(0, y), (99, y)])
            for line, (was, y) in edits.items()
        ]
        editor.save(editor.read().drawing.model_copy(update={"shapes": shapes, "shared": shared}))
        assert lines(name) == pytest.approx({line: y for line, (_, y) in edits.items()}, abs=0.02)
        assert shared or lines(other) == before
    assert "# Kept." in config.read_text()


@given(st.floats(20, 140), st.floats(5, 400), st.floats(-1e6, 1e6))
def test_grid_lines_lie_on_whole_steps_of_the_ground(far_width, length_m, origin_m):
    pixels = [(60, 170), (260, 170), (160 + far_width / 2, 60), (160 - far_width / 2, 60)]
    metres = np.array([(0, 0), (7, 0), (7, length_m), (0, length_m)]) + origin_m
    grid = metre_grid([DrawnPoint(pixel=p, metres=m) for p, m in zip(pixels, metres.tolist(), strict=True)])
    ground = Ground.through(pixels, metres.tolist())
    assert 3 < len(grid.lines) < 100
    for x1, y1, x2, y2 in grid.lines:
        ends = np.array([ground.position(x1, y1), ground.position(x2, y2)]) / grid.step_m
        assert np.abs(ends - ends[0].round()).max(axis=0).min() < 0.2


@pytest.mark.parametrize(
    "fields",
    [
        {"shapes": [GATE | {"points": [0] * 1000}] * 20},
        {"shapes": [GATE | {"directions": dict.fromkeys(map(str, range(1000)), 0)}]},
        dict.fromkeys(map(str, range(1000)), 0),
    ],
)
def test_a_drawing_full_of_mistakes_is_refused_at_the_first(fields):
    with pytest.raises(ValidationError) as refusal:
        Drawing.model_validate({"version": "", "shapes": []} | fields)
    assert refusal.value.error_count() == 1
