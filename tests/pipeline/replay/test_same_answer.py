"""A replay gives what a fresh run with its settings gives, event for event."""

import json
import random
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml

from pipeline.config.settings import SourceSettings
from pipeline.replay import playing
from pipeline.replay.playback import Playback
from sinks.history import History, tracks
from tests.footage import picture, traffic, write_clip
from tests.pipeline.replay.replaying import assert_same, config, events, replay, run, sources
from tests.pipeline.streams.crashing import attempt
from tests.pipeline.streams.watching import GATE, Watching
from tests.rendered_site import SiteDetector, excavator, filmed, ground, person
from tests.servers.web_camera import WebCamera

CONFIGS = Path(__file__).parents[3] / "configs"
CORNERS = [[0, 0], [1, 0], [1, 1], [0, 1]]
ROAD = {
    "lines": {"low": [0, 0.6, 1, 0.55]},
    "zones": {"left": {"points": [0, 0.3, 0.5, 0.3, 0.5, 0.9, 0, 0.9], "dwell_s": 1}},
    "carriageways": {"all": {"points": CORNERS, "direction": "down"}},
    "calibration": [{"pixel": [x, y], "metres": [32 * x, 18 * y]} for x, y in CORNERS],
    "incidents": {"speed_limit_kmh": 15, "stopped_s": 5},
    "traffic": {"interval_s": 5},
}


@pytest.fixture(autouse=True)
def short_parts(monkeypatch):
    monkeypatch.setattr(tracks, "PART_S", 3.0)


def breakdown(time_s):
    """A car stops for good, trucks drive against it, and the scene is cut after 14 s."""
    blocks = [("car", 100, min(60 * time_s - 20, 130)), ("truck", 220, 200 - 55 * (time_s % 4))]
    return picture(blocks, scene=int(time_s > 14))


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("road") / "gate_20270103_120000.mp4", breakdown, 18, 10)


def kinds(out):
    return {event["type"] for event in events(out)}


def test_lines_zones_and_road_rules(tmp_path, clip):
    moved = shutil.copy(clip, tmp_path)
    first, rules = run(moved, tmp_path / "first", lines=GATE), config(tmp_path, **ROAD)
    fresh = run(moved, tmp_path / "fresh", config=rules)
    Path(moved).unlink()
    replayed = replay(first, rules)
    assert {"crossing", "dwell", "stopped", "wrong_way", "speeding", "traffic"} <= kinds(fresh)
    assert_same(replayed, fresh)
    assert len((replayed / "events.jsonl").read_text().splitlines()) == len(events(fresh))
    rows = [(out / "traffic.csv").read_text("utf-8").splitlines() for out in (replayed, fresh)]
    assert [row.rpartition(",")[0] for row in rows[0]] == [row.rpartition(",")[0] for row in rows[1]]


def test_options_change_the_rules_of_the_run_and_keep_the_rest(tmp_path, clip):
    first, line = run(clip, tmp_path / "first", **ROAD), {"low": "0,50,320,50"}
    replayed = replay(first, lines=line)
    assert_same(replayed, run(clip, tmp_path / "fresh", **ROAD | {"lines": line}))
    assert_same(replay(replayed, lines=ROAD["lines"]), first)


@pytest.mark.parametrize("before", [None, "Asia/Tokyo"])
def test_a_time_zone_moves_the_start_that_a_name_gives(tmp_path, clip, before):
    settings = {"lines": GATE, "traffic": {"interval_s": 7}}
    first = run(clip, tmp_path / "first", timezone=before, **settings)
    fresh = run(clip, tmp_path / "fresh", timezone="Europe/Berlin", **settings)
    assert events(fresh)[0]["time"] == "2027-01-03T11:00:00.000Z"
    assert_same(replay(first, timezone="Europe/Berlin"), fresh)


def test_site_rules(tmp_path):
    def draw(time_s):
        site = excavator(ground(), 150, swing_s=np.clip(time_s - 5, 0, 9))
        return filmed(person(site, max(420 - 22 * time_s, 205), 200), time_s, 2)

    clip = write_clip(tmp_path / "site.mp4", draw, 16, 5, options={"preset": "ultrafast", "crf": "20"})
    shipped = yaml.safe_load((CONFIGS / "construction-site.yaml").read_text("utf-8")) | {"model": None}
    source = {"input": str(clip), "start": "2027-01-04T22:59:52Z"}
    first = run(source, tmp_path / "first", SiteDetector(), config=config(tmp_path, **shipped))
    pit = {"points": [0, 0.4, 0.7, 0.4, 0.7, 1, 0, 1], "forbidden": ["person"], "classes": ["excavator"]}
    rules = config(tmp_path, **shipped | {"zones": {"pit": pit}, "timezone": "Europe/Berlin"})
    fresh, replayed = run(source, tmp_path / "fresh", SiteDetector(), config=rules), replay(first, rules)
    assert {"activity", "machine_time", "daily", "visit", "proximity", "intrusion"} <= kinds(fresh)
    assert_same(replayed, fresh)
    assert_same(replay(replayed, zones={"pit": pit}), fresh)
    for name in ("machines.csv", "visits.csv"):
        assert (replayed / name).read_bytes() == (fresh / name).read_bytes()


def test_a_folder_with_joined_segments_an_image_and_a_bad_file(tmp_path):
    (folder := tmp_path / "footage").mkdir()
    for second in (0, 3, 20):
        write_clip(folder / f"gate_20270103_1200{second:02}.mp4", lambda t, at=second: traffic(at + t), 3, 10)
    (folder / "bad.mp4").write_bytes(b"not a video")
    cv2.imwrite(str(folder / "still.png"), traffic(1.5))
    shared = {"join": True, "timezone": "UTC"}
    first, rules = run(folder, tmp_path / "first", **shared), config(tmp_path, **shared, **ROAD)
    fresh = run(folder, tmp_path / "fresh", config=rules)
    assert [event["data"]["state"] for event in events(fresh) if event["type"] == "camera"][:1] == ["offline"]
    assert_same(replay(first, rules), fresh)


def test_sources_are_shared_among_processes(tmp_path, clip, monkeypatch):
    (footage := tmp_path / "footage").mkdir()
    for name in "abc":
        shutil.copy(clip, footage / f"{name}.mp4")
    (footage / "empty.mp4").touch()
    out, rules = run(footage, tmp_path / "out", lines=GATE), config(tmp_path, **ROAD)
    alone = replay(out, rules)
    monkeypatch.setattr(playing, "_FRAMES_A_PROCESS", 1)
    monkeypatch.setattr(playing, "usable_cores", lambda: 2)
    monkeypatch.setattr(playing, "Playback", None)  # So that this process cannot be the one.
    assert_same(replay(out, rules), alone)
    assert [source["status"] for source in sources(alone)] == ["ok", "ok", "ok", "failed"]


def test_after_kills(tmp_path, clip, monkeypatch):
    monkeypatch.setattr(tracks, "LONG_PART_S", 1.0)
    whole = attempt(clip, tmp_path / "whole", every=25)
    for kept in random.Random(0).sample(range(1, len(whole.batches) - 1), 3):
        out = shutil.copytree(tmp_path / "whole", tmp_path / str(kept))  # With all that came after the kill.
        resumed = attempt(clip, out, after=whole.killed_after(kept), every=40)
        history = History(out, "clip")
        settings = SourceSettings.model_validate(history.about()["settings"])
        playback = Playback(resumed.record, settings, history, None)
        assert [json.loads(e.to_json()) | {"id": None} for part in playback for e in part] == whole.events
        assert playback.record.status == "ok"


def test_a_camera_through_a_restart(tmp_path):
    (tmp_path / "served").mkdir()
    rules = {"lines": GATE, "zones": {"all": CORNERS}}
    with WebCamera(tmp_path / "served") as camera:
        for _ in range(2):
            with Watching(camera.url(), out=tmp_path / "out", **rules) as watching:
                watching.wait_for("crossing")
    replayed = replay(tmp_path / "out", lines=GATE)
    assert events(replayed) == events(tmp_path / "out")
    assert sources(replayed) == sources(tmp_path / "out")
