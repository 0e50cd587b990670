import json
import threading

import av
import cv2
import numpy as np
import pytest

import scenewatch
from pipeline.errors import UsageError
from sinks.errors import OutputError
from tests.footage import COLOURS, ColourDetector, picture, write_clip
from tests.pipeline.streams.watching import GATE, Watching
from tests.servers import wait_until
from tests.servers.web_camera import WebCamera

BOTH = {"snapshots": "crossing", "clips": "crossing", "pre_roll_s": 2, "post_roll_s": 1}


def crossings(source, out, evidence=BOTH, **settings):
    scenewatch.run(
        source, out=out, detector=ColourDetector(), lines=GATE, video=False, evidence=evidence, **settings
    ).wait()
    events = map(json.loads, (out / "events.jsonl").read_text().splitlines())
    return [event for event in events if event["type"] == "crossing"]


def frames_of(path):
    with av.open(str(path)) as video:
        frames = list(video.decode(video=0))
    return [frame.to_ndarray(format="bgr24") for frame in frames], [
        f.time and f.time - frames[0].time for f in frames
    ]


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "libx264"), ("a.ts", "libx264"), ("a.h264", "libx264"), ("a.avi", "mpeg4")]
)
def test_a_clip_holds_the_sources_own_frames_around_the_event(tmp_path, name, codec):
    source, out = write_clip(tmp_path / name, seconds=9, codec=codec), tmp_path / "out"
    event = crossings(source, out)[2]
    original, (cut, times_s) = frames_of(source)[0], frames_of(out / event["data"]["clip"])
    offset_s = event["data"]["clip_offset_s"]
    assert 2 <= offset_s <= 3 and 1 <= max(times_s) - offset_s <= 2.3
    first = event["frame"] - round(offset_s * 25)
    assert all(np.array_equal(cut[number], original[first + number]) for number in range(len(cut) - 4))


def test_a_snapshot_marks_only_its_own_object_and_evidence_changes_no_event(tmp_path):
    source = write_clip(tmp_path / "a.mp4")
    plain, marked = crossings(source, tmp_path / "plain", {}), crossings(source, tmp_path / "out")
    assert [(event["frame"], event["box"]) for event in plain] == [(e["frame"], e["box"]) for e in marked]
    event = marked[0]
    still, (left, top, right, bottom) = cv2.imread(tmp_path / "out" / event["data"]["snapshot"]), event["box"]
    changed = cv2.absdiff(still, frames_of(source)[0][event["frame"]]).max(axis=2) > 60
    assert still[top + 4, (left + right) // 2].tolist() == pytest.approx(COLOURS["car"], abs=50)
    assert changed[bottom - 2 : bottom + 2, left:right].any() and not changed[100:155, 180:].any()


def test_a_continued_file_makes_evidence_only_for_its_new_events(tmp_path):
    source, out = write_clip(tmp_path / "a.mp4", seconds=8), tmp_path / "out"
    assert len(crossings(source, out, duration=4)) == 2
    events = crossings(source, out)
    named = {out / event["data"][key] for event in events for key in ("snapshot", "clip")}
    assert len(events) == 4 and named == set((out / "media/a").iterdir())


def test_an_image_gets_a_snapshot_and_no_clip(tmp_path):
    cv2.imwrite(tmp_path / "a.png", picture([("car", 100, 90)]))
    evidence = {"snapshots": "track", "clips": "track"}
    with scenewatch.run(
        tmp_path / "a.png", out=tmp_path / "out", detector=ColourDetector(), evidence=evidence
    ) as run:
        (event,) = [event for result in run for event in result.events if event.type == "track"]
    assert (run.out / event.data["snapshot"]).exists() and "clip" not in event.data


def test_an_offline_event_has_a_clip_of_the_last_seconds(tmp_path):
    out = tmp_path / "out"
    with WebCamera(tmp_path) as camera, Watching(camera.url(), out=out, evidence={"clips": "camera"}) as run:
        run.wait_for_frames(30)
        camera.down = True
        clip = out / run.wait_for_state("offline").data["clip"]
        wait_until(clip.exists)
    assert clip.suffix == ".mkv" and len(frames_of(clip)[0]) >= 20


def test_a_stuck_disk_does_not_hold_up_a_camera(tmp_path, monkeypatch, caplog):
    release = threading.Event()
    monkeypatch.setattr("pipeline.streams.evidence.snapshot_jpeg", lambda *_: release.wait() and b"jpeg")
    monkeypatch.setattr("sinks.video.writer.AnnotatedVideo.write", lambda *_: release.wait())
    monkeypatch.setattr("sinks.evidence.folder._MOST_WAITING_BYTES", 1)
    settings = {"lines": GATE, "video": True, "evidence": {"snapshots": "camera,crossing"}}
    with WebCamera(tmp_path) as camera, Watching(camera.url(), out=tmp_path / "out", **settings) as run:
        try:
            crossing = run.wait_for("crossing")
        finally:
            release.set()
    assert "snapshot" not in crossing.data and "cannot keep up" in caplog.text
    assert (tmp_path / "out" / run.events("camera")[0].data["snapshot"]).exists()


def test_media_that_cannot_be_written_stops_a_file_but_not_a_camera(tmp_path, caplog):
    for name in ("file", "camera"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "media").write_text("in the way")
    with pytest.raises(OutputError, match="Cannot write"):
        crossings(write_clip(tmp_path / "a.mp4"), tmp_path / "file")
    with (
        WebCamera(tmp_path) as camera,
        Watching(camera.url(), out=tmp_path / "camera", evidence={"snapshots": "camera"}) as run,
    ):
        wait_until(lambda: "Cannot write" in caplog.text)
        run.wait_for_frames(5)
    assert run.record()["status"] == "ok"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"evidence": {"snapshots": "crosing"}}, "Write 'crossing'"),
        ({"evidence": {"pre_roll_s": 121}}, "pre_roll_s"),
        ({"media_cap": 50}, "Add a unit"),
        ({"camera_tls": {"ca_file": __file__}}, "Give a PEM file"),
    ],
)
def test_wrong_settings_are_refused(tmp_path, settings, message):
    with pytest.raises(UsageError, match=message):
        scenewatch.run("a.mp4", out=tmp_path, detector=ColourDetector(), **settings)
