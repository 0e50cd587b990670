from pathlib import Path

import pytest

from pipeline.config.checks import check_road
from pipeline.config.classes import with_model_classes
from pipeline.config.loading import load_settings
from pipeline.config.road import INCIDENT_TYPES
from pipeline.errors import UsageError

CONFIGS = Path(__file__).parents[3] / "configs"
AREA = "points: [0, 0, 1, 0, 1, 1]"


@pytest.fixture
def load(tmp_path):
    def load(text, class_names=("Car", "lorry", "person", "tram")):
        (config := tmp_path / "c.yaml").write_text(text if "sources" in text else f"sources: [a.mp4]\n{text}")
        sources = [with_model_classes(source, class_names) for source in load_settings(config).sources]
        for source in sources:
            check_road(source, "a")
        return sources

    return load


def test_nothing_is_on_unless_asked_for():
    settings = load_settings(None, {"sources": ["a.mp4"]})
    assert not (settings.sources[0].incidents or settings.sources[0].traffic or settings.evidence.snapshots)


@pytest.mark.parametrize("name", ["road", "foggy-road"])
def test_the_road_configs_report_incidents_with_snapshots_and_traffic(name):
    settings = load_settings(CONFIGS / f"{name}.yaml", {"sources": ["a.mp4"]})
    assert settings.sources[0].incidents and settings.sources[0].traffic
    assert set(INCIDENT_TYPES) <= set(settings.evidence.snapshots)


def test_the_road_config_takes_fewer_classes_from_an_option():
    [source] = load_settings(CONFIGS / "road.yaml", {"sources": ["a.mp4"], "classes": "car,person"}).sources
    assert with_model_classes(source, ["car", "person"]).lines["road"].classes == ["car"]


def test_a_source_changes_single_keys_or_opts_out(load):
    own, off, plain = load(
        "incidents: {stopped_s: 30, congestion_s: 90}\n"
        "sources: [{input: a.mp4, incidents: {stopped_s: 5}}, {input: b.mp4, incidents: no}, c.mp4]"
    )
    assert (own.incidents.stopped_s, own.incidents.congestion_s) == (5, 90)
    assert off.incidents is None and plain.incidents.stopped_s == 30


def test_vehicles_and_people_are_found_among_the_models_classes(load):
    [usual], [named] = load("incidents: true"), load("incidents: {vehicles: [Tram]}")
    assert (usual.incidents.vehicles, usual.incidents.people) == (["Car", "lorry"], ["person"])
    assert named.incidents.vehicles == ["tram"]


@pytest.mark.parametrize(
    ("written", "meant"), [("Up", (0, -1)), ("down-left", (-1, 1)), ("[3, -9]", (3, -9))]
)
def test_directions(load, written, meant):
    assert (
        load(f"carriageways: {{a: {{{AREA}, direction: {written}}}}}")[0].carriageways["a"].direction == meant
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("incidents: {types: [wrongway]}", "c.yaml:2: incidents.types: .* 'wrong_way'"),
        ("incidents: {stoped_s: 5}", "unknown key.* 'stopped_s'"),
        ("incidents: {vehicles: [van]}", "no class 'van'"),
        ("classes: person\nincidents: true", "incidents need vehicles"),
        ("classes: car\nincidents: {types: pedestrian}", "no person is tracked"),
        ("incidents: {speed_limit_kmh: 50}", "needs calibrated ground"),
        ("incidents: {types: speeding}", "has no limit"),
        ("traffic: true", "measured at lines"),
        (f"carriageways: {{a: {{{AREA}, direction: north}}}}", "'north' is not a direction"),
        ("calibration: [{pixel: [1, 2], metres: [0, 0]}]", "c.yaml:2: calibration: .* four or more"),
        ("calibration: [{pixel: [1, 2], meters: [0, 0]}]", "unknown key.* 'metres'"),
    ],
)
def test_mistakes_are_explained(load, text, message):
    with pytest.raises(UsageError, match=message):
        load(text)
