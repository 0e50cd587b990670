"""The road rules through the whole pipeline."""

import csv
import json
from pathlib import Path

import cv2
import jsonschema
import numpy as np
import pytest

import scenewatch
from tests.footage import ColourDetector, picture, write_clip
from tests.rendered_road import Camera

ROOT = Path(__file__).parents[2]


def events_of(clip, out, **settings):
    scenewatch.run(clip, out=out, **{"video": False, "detector": ColourDetector()} | settings).wait()
    events = [json.loads(line) for line in (out / "events.jsonl").read_text().splitlines()]
    validator = jsonschema.Draft202012Validator(json.loads((ROOT / "sinks/event.schema.json").read_text()))
    for event in events:
        validator.validate(event)
    return events


def breakdown(time_s):
    """A car stops on the left for good, while a truck goes up the right every 4 s."""
    return picture([("car", 100, min(60 * time_s - 20, 130)), ("truck", 220, 200 - 55 * (time_s % 4))])


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("road") / "road.mp4", breakdown, seconds=16, rate=10)


ROAD = {
    "lines": {"gate": [0, 0.5, 1, 0.5]},
    "carriageways": {"all": [0, 0, 1, 0, 1, 1, 0, 1]},
    "incidents": True,
    "traffic": {"interval_s": 10},
}


def test_an_incident_has_a_snapshot_and_ends_with_the_footage(clip, tmp_path):
    start, end = (event for event in events_of(clip, tmp_path, **ROAD) if event["type"] == "stopped")
    assert (start["data"]["state"], end["data"]["state"], end["data"]["interrupted"]) == (
        "start",
        "end",
        True,
    )
    assert cv2.imread(str(tmp_path / start["data"]["snapshot"])).shape == (180, 320, 3)


def test_the_table_adds_up_to_the_counts_after_a_run_in_two_parts(clip, tmp_path):
    events_of(clip, tmp_path, duration=5, **ROAD)
    crossings = sum(event["type"] == "crossing" for event in events_of(clip, tmp_path, **ROAD))
    with (tmp_path / "traffic.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert sum(int(row["count"]) for row in rows) == crossings == 5
    assert [float(row["end_s"]) for row in rows if row["direction"] == "up"] == [5, 10, 16]


@pytest.mark.parametrize("change", [{"incidents": {"stopped_s": 5}}, {"incidents": False}, {"traffic": True}])
def test_a_file_is_not_continued_under_other_road_settings(clip, tmp_path, change):
    events_of(clip, tmp_path, duration=1, **ROAD)
    with pytest.raises(scenewatch.UsageError, match="rules changed"):
        events_of(clip, tmp_path, **ROAD | change)


def test_speeds_on_a_rendered_road(tmp_path):
    camera = Camera()
    road = camera.empty_road()

    def draw(time_s):
        image = road.copy()
        camera.draw(image, "car", -2, 70 - time_s * 100 / 3.6 if time_s < 2.3 else 5000)
        camera.draw(image, "truck", 3, 16 + time_s * 50 / 3.6)
        return image

    events = events_of(
        write_clip(tmp_path / "road.mp4", draw, seconds=3),
        tmp_path / "out",
        lines={"gate": camera.project([(-9, 30, 0), (9, 30, 0)])},
        calibration=camera.calibration((-4, 4), (14, 45)),
        incidents={"speed_limit_kmh": 80},
    )
    speeds = {event["label"]: event["data"]["speed_kmh"] for event in events if event["type"] == "crossing"}
    assert np.allclose([speeds["car"], speeds["truck"]], [100, 50], rtol=0.05)
    assert [event["label"] for event in events if event["type"] == "speeding"] == ["car", "car"]


def test_a_real_motorway_with_a_motorcyclist_has_no_incident(shared, tmp_path):
    events = events_of(
        shared / "video/road_freeway_720p.mp4",
        tmp_path,
        config=ROOT / "configs/road.yaml",
        detector=None,
        model=shared / "models/yolo11n.pt",
    )
    assert sum(event["data"]["count"] for event in events if event["type"] == "traffic") > 20
    assert not [event for event in events if event["data"].get("state") == "start"]
