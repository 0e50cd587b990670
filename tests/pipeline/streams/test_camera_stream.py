"""Cameras through the whole engine, against a server that needs no other program."""

import json
import logging
import shutil
import threading
from datetime import UTC, datetime
from itertools import pairwise

import av
import psutil
import pytest

import scenewatch
from pipeline.measure.sight import monitor
from pipeline.sources.camera import backoff, feed, packets
from sinks.event import Event
from tests.footage import ColourDetector, picture, write_clip
from tests.pipeline.streams.watching import GATE, Watching
from tests.servers import free_port, wait_until
from tests.servers.web_camera import WebCamera

YARD = {"yard": "0,0,320,0,320,180,0,180"}
PASSWORD = "p@ss/w#rd:+ %41é"


def parked(_):
    return picture([("car", 100, 90)])


@pytest.fixture
def camera(tmp_path):
    (tmp_path / "served").mkdir()
    with WebCamera(tmp_path / "served") as camera:
        yield camera


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(backoff, "_WAITS_S", (0.05,))


def test_a_camera_is_counted_and_timed_by_our_clock(camera, out):
    before = datetime.now(UTC)
    with Watching(camera.url(), out=out, lines=GATE) as run:
        crossing = run.wait_for("crossing")
    assert (crossing.label, crossing.data["direction"]) in {("car", "down"), ("truck", "up")}
    assert before < datetime.fromisoformat(crossing.time) < datetime.now(UTC)
    assert run.events()[0].data == {"state": "online", "codec": "mjpeg", "width": 320, "height": 180}
    assert run.record()["status"] == "ok" and run.run.ok
    assert not list(out.glob("*.mp4")) and not (out / "media").exists()


def test_each_camera_has_its_own_rules_and_one_that_is_down_affects_no_other(camera, out):
    camera.draw = lambda _: picture([("car", 100, 90), ("truck", 220, 90)])
    sources = [
        {"name": "dead", "input": f"rtsp://127.0.0.1:{free_port()}/a"},
        {"name": "cars", "input": camera.url(), "classes": "car", "zones": {"a": YARD["yard"]}},
        {"name": "trucks", "input": camera.url(), "classes": "truck", "zones": {"b": YARD["yard"]}},
    ]
    with Watching(sources, out=out) as run:
        entries = [run.wait_for("zone_enter", source=name) for name in ("cars", "trucks")]
        assert "refused" in run.wait_for_state("offline", "dead").data["reason"]
    assert [(event.rule, event.label) for event in entries] == [("a", "car"), ("b", "truck")]
    assert [run.record(number)["status"] for number in range(3)] == ["failed", "ok", "ok"]
    assert run.states("dead") == ["offline"] and not run.run.ok


def test_a_fault_that_outlasts_an_outage_is_told_again(camera, out, monkeypatch):
    monkeypatch.setattr(monitor, "_FAULT_WAIT_S", 0.5)
    camera.draw = lambda _: picture() // 20
    with Watching(camera.url(), out=out) as run:
        run.wait_for_state("dark")
        camera.down = True
        run.wait_for_state("offline")
        camera.down = False
        run.wait_for_state("dark")
    assert run.states() == ["online", "dark", "offline", "online", "dark"]
    assert [interval["reason"] for interval in run.record()["health"]["blind"]][:2] == ["dark", "offline"]


def test_a_camera_that_never_connects_gives_up_after_the_duration(camera, out):
    camera.down = True
    (source,) = scenewatch.run(camera.url(), out=out, detector=ColourDetector(), duration=0.3).wait()[
        "sources"
    ]
    assert source["status"] == "failed" and source["error"].startswith("never connected")


def test_the_duration_ends_a_camera_that_has_died(camera, out):
    run = scenewatch.run(camera.url(), out=out, detector=ColourDetector(), duration=2.5)
    for _ in run:
        camera.down = True
    assert run.summary["sources"][0]["status"] == "ok"


def test_a_camera_comes_late_dies_and_returns_at_another_size(camera, out):
    camera.down, camera.draw = True, parked
    with Watching(camera.url(), out=out, zones=YARD) as run:
        run.wait_for_state("offline")
        camera.down = False
        first = run.wait_for("zone_enter")
        camera.down = True
        run.wait_for_state("offline")
        assert run.events("zone_exit")
        camera.size, camera.down = (640, 480), False
        assert run.wait_for_state("online").data["width"] == 640
        wait_until(lambda: run.events("zone_enter")[-1].frame >= run.events("camera")[-1].frame)
    second = run.events("zone_enter")[-1]
    assert run.states() == ["offline", "online", "offline", "online"]
    assert second.track_id > first.track_id and second.box == pytest.approx(first.box, abs=3)
    frames = [result for result in run.results if result.frame is not None]
    assert all(a.frame < b.frame and a.media_s < b.media_s for a, b in pairwise(frames))
    assert (run.record()["width"], run.record()["camera"]["outages"]) == (320, 2)


@pytest.mark.parametrize(
    ("gate", "width"), [("0,90,320,90", 320), ("0,180,640,180", 640), ("0,.5,1,.5", 640)]
)
def test_shapes_keep_their_place_when_a_camera_is_resized_between_runs(camera, out, gate, width):
    with Watching(camera.url(), out=out, lines=GATE) as run:
        run.wait_for_frames(3)
    camera.size = 640, 360
    with Watching(camera.url(), out=out, lines={"gate": gate}) as run:
        run.wait_for_frames(3)
    [line] = run.results[-1].shapes
    assert run.results[-1].size[0] == width and line.points[1] == (width, width * 90 / 320)


def test_a_frozen_camera_goes_offline_and_returns(camera, out, monkeypatch):
    with Watching(camera.url(), out=out) as run:
        run.wait_for_state("online")
        camera.frozen = True
        with monkeypatch.context() as patch:
            patch.setattr(feed, "SILENCE_S", 0.3)
            assert "sends no video" in run.wait_for_state("offline").data["reason"]
        camera.frozen = False
        run.wait_for_state("online")


def test_a_stop_does_not_wait_for_a_frozen_camera(camera, out, monkeypatch):
    monkeypatch.setattr("pipeline.sources.camera.connection._WEB_TIMEOUTS_S", (3600, 3600))
    monkeypatch.setattr(feed, "SILENCE_S", 3600)
    with Watching(camera.url(), out=out) as run:
        run.wait_for_state("online")
        camera.frozen = True
    assert run.record()["status"] == "ok"


def test_reconnecting_leaks_no_threads_or_descriptors(camera, out):
    def usage():
        return threading.active_count(), psutil.Process().num_fds()

    with Watching(camera.url(), out=out, evidence={"clips": "camera"}, video=True) as run:
        for turn in range(8):
            run.wait_for_state("online")
            if turn == 2:
                before = usage()
            camera.down = True
            run.wait_for_state("offline")
            camera.down = False
        run.wait_for_state("online")
        wait_until(
            lambda: all(now <= then + 1 for now, then in zip(usage(), before, strict=True)), timeout_s=20
        )


def test_a_wrong_password_says_so_and_is_not_tried_again_soon(camera, out, caplog):
    camera.login = ("admin", "right")
    sources = [
        {"name": "a", "input": camera.url("mjpeg?a", "admin:wrong")},
        {"name": "b", "input": camera.url()},
    ]
    with Watching(sources, out=out) as run:
        assert "wrong user name or password" in run.wait_for_state("offline", "a").data["reason"]
        run.wait_for_frames(20, "b")
    assert sum(path == "/mjpeg?a" and bool(login) for path, login in camera.requests) == 1
    assert "Next try in 1 min" in caplog.text


def test_secrets_work_and_reach_no_output(camera, out, monkeypatch, caplog, capfd):
    caplog.set_level(logging.DEBUG, "pipeline")
    monkeypatch.setenv("CAMERA_PASSWORD", PASSWORD)
    monkeypatch.setenv("CAMERA_TOKEN", "t0ken-in-path")
    camera.login, camera.draw = ("admin", PASSWORD), parked
    sources = [
        camera.url("mjpeg/${CAMERA_TOKEN}?pwd=typed-secret", "admin:${CAMERA_PASSWORD}"),
        camera.url("missing", f"admin:{PASSWORD.replace('%', '%25')}"),
        camera.url("mjpeg", "admin:wrong-secret"),
        f"rtsp://admin:${{CAMERA_PASSWORD}}@127.0.0.1:{free_port()}/a",
    ]
    evidence = {"snapshots": "camera", "clips": "camera"}
    with Watching(sources, out=out, video=True, mot=True, evidence=evidence) as run:
        run.wait_for("camera", 4)
    assert sorted(run.states()) == ["offline", "offline", "offline", "online"]
    files = [path for path in out.rglob("*") if path.is_file()]
    text = "".join([caplog.text, *capfd.readouterr(), *map(str, files), repr(run.run.summary)])
    everything = text.encode() + b"".join(path.read_bytes() for path in files)
    for secret in ("w#rd", "w%23rd", "p@ss", "t0ken-in-path", "typed-secret", "wrong-secret"):
        assert secret.encode() not in everything


def test_a_restart_carries_on_and_ends_what_a_crash_left_open(camera, out, tmp_path):
    camera.draw = parked
    crashed = tmp_path / "crashed"
    with Watching(camera.url(), out=out, zones=YARD, mot=True) as first:
        entry = first.wait_for("zone_enter")
        shutil.copytree(out, crashed, ignore=shutil.ignore_patterns("*-shm", ".*"))
    with Watching(camera.url(), out=crashed, zones=YARD) as second:
        again = second.wait_for("zone_enter")
    ending = second.events()[0]
    assert (ending.type, ending.track_id, ending.data["interrupted"]) == ("zone_exit", entry.track_id, True)
    assert again.track_id > entry.track_id and again.frame > entry.frame and again.media_s > entry.media_s
    assert second.record()["zones"]["yard"]["entries"]["car"] == 1 + len(second.events("zone_enter"))
    stored = [json.loads(line)["id"] for line in (crashed / "events.jsonl").read_text().splitlines()]
    assert entry.id in stored and len(stored) == len(set(stored))
    assert (out / f"{entry.source}.mot.txt").read_text().split(",")[1] == str(entry.track_id)


def test_a_stop_ends_an_open_incident(camera, out):
    class Jam:
        started = False

        def update(self, _):
            if not self.started:
                self.started = True
                yield Event("congestion", "road", data={"state": "start"})

    with Watching(camera.url(), out=out, rules=[Jam]) as run:
        run.wait_for("congestion")
    assert [event.data["state"] for event in run.events("congestion")] == ["start", "end"]


def test_a_failing_rule_ends_the_cameras_visits_and_says_that_it_is_offline(camera, out):
    camera.draw = parked

    class Broken:
        seen = 0

        def update(self, scene):
            self.seen += len(scene.tracks)
            if self.seen > 2:
                raise ValueError("a mistake in the rule")
            return ()

    with Watching(camera.url(), out=out, zones=YARD, rules=[Broken]) as run:
        run.wait_for_state("offline")
    types = [event.type for event in run.events()]
    assert types == ["camera", "visibility", "zone_enter", "zone_exit", "camera"]
    assert run.record()["status"] == "failed"


def test_a_stalled_analysis_drops_frames_and_counts_them(camera, out, monkeypatch):
    monkeypatch.setattr(packets, "_BEHIND_S", 0.1)
    drawn, release = [], threading.Event()
    camera.draw = lambda time_s: drawn.append(time_s) or parked(time_s)

    class Stall:
        def update(self, _):
            release.wait()
            return ()

    with Watching(camera.url(), out=out, rules=[Stall]) as run:
        wait_until(lambda: len(drawn) > 40)
        release.set()
        run.wait_for_frames(15)
    record = run.record()
    assert record["dropped_frames"] > 0
    assert len(run.results) < record["frames"] <= len(run.results) + record["dropped_frames"]


def test_a_busy_detector_is_shared_in_turn_and_builds_no_backlog(camera, out):
    class Gated(ColourDetector):
        turns = threading.Semaphore(0)

        def detect(self, images):
            self.turns.acquire()
            return super().detect(images)

    # With a moving picture, a gap on a loaded machine would end the tracks, which waits for the detector.
    detector, names, camera.draw = Gated(), "abc", parked
    sources = [{"name": name, "input": camera.url()} for name in names]
    with Watching(sources, out=out, detector=detector, every_frame=True) as run:
        try:
            for turn in range(3):
                for name in names:
                    run.wait_for_frames(8, name)
                if turn < 2:
                    detector.turns.release(3)
                    wait_until(lambda turn=turn: detector.calls == 3 * (turn + 1))
        finally:
            run.run.stop()
            detector.turns.release(100)
    # Two answered, one waiting, and at most two more on the way out.
    assert all(3 <= run.record(number)["detector_frames"] <= 5 for number in range(3))


def test_recording_is_cut_into_segments_and_an_earlier_one_is_kept(camera, out):
    source = {"name": "gate", "input": camera.url()}
    with Watching(source, out=out, video=True, segment_s=1):
        wait_until(lambda: list(out.glob("media/gate/*-recording.mp4")))
    last = (out / "gate.mp4").read_bytes()
    with Watching(source, out=out, video=True) as run:
        run.wait_for_frames(3)
    segments = sorted(out.glob("media/gate/*"))
    assert segments[-1].read_bytes() == last
    for path in [*segments, out / "gate.mp4"]:
        with av.open(str(path)) as video:
            assert {frame.width for frame in video.decode(video=0)} == {320}


@pytest.mark.parametrize("path", ["clip.mp4", "whole.m3u8"])
def test_a_recording_on_a_web_server_is_processed_once_like_a_file(camera, out, tmp_path, path):
    camera.cut_segments(clip := write_clip(camera.folder / "clip.mp4", seconds=8))

    def run(source, folder, **settings):
        return scenewatch.run(source, out=folder, detector=ColourDetector(), lines=GATE, **settings).wait()[
            "sources"
        ][0]

    as_file, served = run(clip, tmp_path / "file", video=False), run(camera.url(path), out, video=True)
    assert (served["status"], served["frames"], served["counts"]) == ("ok", 200, as_file["counts"])
    with av.open(str(out / f"{served['name']}.mp4")) as video:
        assert sum(1 for _ in video.decode(video=0)) == 200
    assert run(camera.url(path), out) == served


def test_a_broken_download_is_partial_and_is_continued(camera, out):
    clip = write_clip(camera.folder / "clip.mp4", seconds=8, container={"movflags": "faststart"})
    sources = []
    for camera.byte_limit in (clip.stat().st_size * 55 // 100, None):
        sources += scenewatch.run(
            camera.url("clip.mp4"), out=out, detector=ColourDetector(), lines=GATE
        ).wait()["sources"]
    assert [source["status"] for source in sources] == ["partial", "ok"]
    assert 0 < sources[0]["frames"] < sources[1]["frames"] == 200
    assert sources[1]["counts"] == {"gate": {"down": {"car": 2}, "up": {"truck": 2}}}
