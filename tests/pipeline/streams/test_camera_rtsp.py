"""Cameras through the whole engine, against a real RTSP server."""

import av
import pytest

from pipeline.sources.camera import backoff, connection
from tests.footage import write_clip
from tests.pipeline.streams.watching import GATE, Watching
from tests.servers.camera import CameraServer, require_mediamtx
from tests.servers.web_camera import make_certificate

LOGIN = ("admin", "p@ss#w+rd")
ENCODERS = {
    "h264": {"codec": "libx264"},
    "hevc": {
        "codec": "libx265",
        "options": {"x265-params": "keyint=25:open-gop=0:log-level=none:pools=none"},
    },
}


@pytest.fixture(autouse=True)
def needs_server(monkeypatch):
    require_mediamtx()
    monkeypatch.setattr(backoff, "_WAITS_S", (0.1,))


@pytest.mark.parametrize(("codec", "secure"), [("h264", False), ("hevc", True)])
def test_a_camera_is_counted_and_its_clips_are_its_own_frames(tmp_path, codec, secure):
    footage, out = write_clip(tmp_path / "clip.mp4", **ENCODERS[codec]), tmp_path / "out"
    certificate, authority = make_certificate(tmp_path)
    with CameraServer(tmp_path, LOGIN, certificate) as server, server.publish("a", footage):
        url = server.url("a", secure)
        evidence = {"clips": "crossing", "pre_roll_s": 0.5, "post_roll_s": 0}
        with Watching(url, out=out, lines=GATE, evidence=evidence, camera_tls={"ca_file": authority}) as run:
            crossing = run.wait_for("crossing")
    assert run.events("camera")[0].data["codec"] == codec
    with av.open(str(footage)) as source, av.open(str(out / crossing.data["clip"])) as clip:
        sent = [frame.to_ndarray().tobytes() for frame in source.decode(video=0)]
        frames = list(clip.decode(video=0))
    assert all(frame.to_ndarray().tobytes() in sent for frame in frames)
    assert [frame.time - frames[0].time for frame in frames[:12]] == pytest.approx(
        [number / 25 for number in range(12)], abs=0.002
    )


def test_a_server_that_is_killed_or_frozen_is_joined_again(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "_TIMEOUTS_S", (8, 1.5))
    with CameraServer(tmp_path) as server, server.publish("a", write_clip(tmp_path / "clip.mp4")):
        with Watching(server.url("a"), out=tmp_path / "out") as run:
            for fault, repair in ((server.kill, server.start), (server.freeze, server.thaw)):
                run.wait_for_state("online")
                fault()
                reason = run.wait_for_state("offline").data["reason"]
                repair()
            run.wait_for_state("online")
        assert "sends no video" in reason and run.record()["status"] == "ok"


def test_a_wrong_password_path_and_certificate_are_told_apart(tmp_path):
    with CameraServer(tmp_path, LOGIN, make_certificate(tmp_path)[0]) as server:
        urls = {
            "password": server.url("a").replace("w%2Brd", "wrong"),
            "path": server.url("a"),
            "certificate": server.url("a", secure=True),
        }
        with Watching(
            [{"name": name, "input": url} for name, url in urls.items()], out=tmp_path / "out"
        ) as run:
            for name in urls:
                assert name in run.wait_for_state("offline", name).data["reason"]
