"""Drawn sites through the whole pipeline, with the shipped config."""

import csv
import json
import shutil
from pathlib import Path

import cv2
import jsonschema
import numpy as np
import pytest

import scenewatch
from tests.footage import write_clip
from tests.pipeline.streams import crashing
from tests.pipeline.streams.watching import Watching
from tests.rendered_site import SiteDetector, body, excavator, filmed, ground, person, truck
from tests.servers.web_camera import WebCamera

ROOT = Path(__file__).parents[2]
SCHEMA = jsonschema.Draft202012Validator(json.loads((ROOT / "sinks/event.schema.json").read_text()))


def watch(tmp_path, draw, seconds, sway_px=0.0, start=None, rate=5, **settings):
    clip = write_clip(
        tmp_path / "site.mp4", lambda time_s: filmed(draw(time_s), time_s, sway_px), seconds, rate,
        options={"preset": "ultrafast", "crf": "20"},
    )  # fmt: skip
    run = scenewatch.run(
        {"input": clip, "start": start}, config=ROOT / "configs/construction-site.yaml",
        detector=SiteDetector(), out=tmp_path / "out", **{"video": False} | settings,
    )  # fmt: skip
    events = [event for result in run for event in result.events]
    assert run.ok, run.summary
    for event in events:
        SCHEMA.validate(json.loads(event.to_json()))
    return events


def of(events, kind, label=None):
    return [event for event in events if event.type == kind and label in (None, event.label)]


def states(events, label="excavator"):
    return [event.data["state"] for event in of(events, "activity", label)]


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("sway_px", [0, 4])
def test_an_excavator_rests_digs_and_drives(tmp_path, sway_px):
    def draw(time_s):
        return excavator(ground(), 100 + 15 * max(0, time_s - 24), swing_s=np.clip(time_s - 6, 0, 9))

    events = watch(tmp_path, draw, 32, sway_px)
    assert states(events) == ["idle", "working", "idle", "travelling"]
    assert [event.data["since_s"] for event in of(events, "activity")] == pytest.approx(
        [0, 6, 15, 24], abs=1.5
    )
    [row] = table(tmp_path / "out/machines.csv")
    assert (row["day"], row["arrival"], row["departure"]) == ("", "0:00:00", "0:00:32")
    assert [float(row[f"{state}_s"]) for state in ("working", "travelling", "idle")] == pytest.approx(
        [9, 8, 15], abs=2.5
    )


def dimmed(image, time_s):
    image[:, max(0, round(30 * time_s) - 120) : round(30 * time_s)] //= np.uint8(2)
    return image


def dusty(image, time_s):
    cloud = cv2.circle(np.zeros((34, 60), np.float32), (round(3 * time_s), 20), 7, 0.6, -1)
    cloud = cv2.resize(cv2.GaussianBlur(cloud, (0, 0), 2), image.shape[1::-1])
    return cv2.blendLinear(np.full_like(image, 190), image, cloud, 1 - cloud)


PASSERS = {
    "truck": lambda image, time_s: truck(image, 30 * time_s - 60, 205),
    "unknown vehicle": lambda image, time_s: body(image, 30 * time_s - 60, 200, (200, 200, 200), (60, 30)),
    "worker": lambda image, time_s: person(image, 40 + 15 * time_s, 196),
    "shadow": dimmed,
    "dust": dusty,
}


@pytest.mark.parametrize("passer", PASSERS)
def test_what_passes_a_parked_machine_is_not_work(tmp_path, passer):
    events = watch(tmp_path, lambda time_s: PASSERS[passer](excavator(ground()), time_s), 15)
    assert states(events) == ["idle"]
    assert len(of(events, "track", "excavator")) == 1
    assert not of(events, "proximity")


def test_a_machine_keeps_its_id_through_minutes_behind_a_hoarding(tmp_path):
    def draw(time_s):
        image = excavator(ground())
        return body(image, 170, 200, (150, 150, 150), (140, 130)) if 10 < time_s < 140 else image

    events = watch(tmp_path, draw, 150, rate=1)
    [track], day = of(events, "track"), of(events, "daily")[-1].data
    assert track.data["last_s"] > 140
    assert day["unobserved_s"] == pytest.approx(128, abs=6)
    assert day["idle_s"] + day["unobserved_s"] + day["working_s"] == pytest.approx(150, abs=0.5)


def test_a_worker_who_comes_near_is_reported_and_the_operator_is_not(tmp_path):
    def draw(time_s):
        image = person(excavator(ground(), swing_s=time_s), 140, 166, height=14)
        return person(image, 95 - 12 * abs(time_s - 7), 190)

    start, end = of(watch(tmp_path, draw, 18, video=True), "proximity")
    assert (start.data["state"], end.data["state"], end.data["other_label"]) == ("start", "end", "excavator")
    assert end.data["estimated"] and end.data["distance_m"] == pytest.approx(17 / 30 * 1.5, abs=0.3)
    assert all((tmp_path / "out" / start.data[kind]).stat().st_size for kind in ("snapshot", "clip"))


def test_two_trucks_that_look_alike_are_two_visits(tmp_path):
    def draw(time_s):
        return truck(ground(), 330 + 50 * max(0, abs(time_s % 16 - 8) - 3), 200)

    zones = {"=bay": [[280, 150], [380, 150], [380, 250], [280, 250]]}
    events = watch(tmp_path, draw, 32, start="2027-06-01T10:00:00Z", timezone="Europe/Paris", zones=zones)
    assert states(events, "dump_truck") == ["travelling", "idle", "travelling"] * 2
    first, second = table(tmp_path / "out/visits.csv")
    assert (first["zone"], first["arrival"][:18], first["id"], second["id"]) == (
        "'=bay",
        "2027-06-01 12:00:0",
        "1",
        "2",
    )
    assert float(first["duration_min"]) * 60 == pytest.approx(8.3, abs=1)


def test_a_restarted_camera_carries_on_with_its_machines_day(tmp_path):
    runs = []
    with WebCamera(tmp_path, rate=8) as camera:
        camera.draw = lambda time_s: filmed(excavator(ground()), time_s)
        for _ in range(2):
            with Watching(
                camera.url(), out=tmp_path / "out", detector=SiteDetector(), activity=True
            ) as watching:
                watching.wait_for("activity")
            runs.append(watching.events("daily")[-1])
    first, second = runs
    assert second.track_id == first.track_id
    assert second.data["unobserved_s"] > first.data["unobserved_s"]
    assert second.data["idle_s"] > first.data["idle_s"] or second.data["day"] != first.data["day"]


def test_a_killed_run_goes_on_to_the_same_record(tmp_path, monkeypatch):
    def draw(time_s):
        image = truck(excavator(ground(), swing_s=min(time_s, 7)), 520 - 15 * time_s, 120)
        return filmed(person(image, 30 + 7 * min(time_s, 9), 190), time_s, 2)

    monkeypatch.setattr(crashing, "ColourDetector", SiteDetector)
    clip = write_clip(tmp_path / "site.mp4", draw, 16, 5, options={"preset": "ultrafast", "g": "5"})
    settings = {
        "activity": True,
        "safety": True,
        "incidents": False,
        "start": "2027-06-01T23:59:52Z",
        "timezone": "UTC",
    }
    whole = crashing.attempt(clip, tmp_path / "whole", every=25, **settings)
    saved = [number for number, batch in enumerate(whole.batches, 1) if batch.checkpoint]
    shutil.copytree(tmp_path / "whole", tmp_path / "resumed")
    resumed = crashing.attempt(clip, tmp_path / "resumed", after=whole.killed_after(saved[1]), **settings)
    assert {"activity", "proximity", "daily"} <= {event["type"] for event in whole.events}
    assert resumed.events == whole.events
    assert resumed.detections < whole.detections
