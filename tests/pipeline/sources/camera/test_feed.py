import socket
from contextlib import closing

import av
import pytest

from pipeline.config.address import Address
from pipeline.config.media import CameraTls
from pipeline.sources.camera import backoff, connection, feed, reader
from pipeline.sources.camera.devices import ffmpeg_device
from pipeline.sources.camera.feed import CameraFeed, Offline, Online
from pipeline.sources.frame import Frame
from tests.footage import write_clip
from tests.servers.web_camera import WebCamera, make_certificate


def updates_of(url, **tls):
    return closing(CameraFeed(Address.parse(url), CameraTls(**tls)).updates())


def first_news(url, **tls):
    with updates_of(url, **tls) as updates:
        return next(filter(None, updates))


@pytest.fixture
def camera(tmp_path):
    with WebCamera(tmp_path) as camera:
        yield camera


@pytest.mark.parametrize(
    ("path", "cause"), [("missing", "404"), ("", "not a video stream"), ("a.wav", "no video")]
)
def test_a_wrong_path_names_its_cause(camera, path, cause):
    with av.open(str(camera.folder / "a.wav"), "w") as sound:
        frame = av.AudioFrame("s16", "stereo", 800)
        frame.sample_rate = 8000
        sound.mux(sound.add_stream("pcm_s16le", 8000).encode(frame))
    assert cause in str(first_news(camera.url(path)).error)


def test_a_server_that_never_answers_is_silent(monkeypatch):
    monkeypatch.setattr(connection, "_TIMEOUTS_S", (0.2, 0.2))
    with socket.create_server(("127.0.0.1", 0)) as mute:
        assert "sends no video" in str(first_news(f"rtsp://127.0.0.1:{mute.getsockname()[1]}/a").error)


@pytest.mark.parametrize("path", ["mjpeg", "live.m3u8"])
def test_a_certificate_must_be_trusted_or_its_host_excused(tmp_path, path, monkeypatch):
    certificate, authority = make_certificate(tmp_path)
    with WebCamera(tmp_path, ("admin", "p@/#"), certificate) as camera:
        camera.cut_segments(write_clip(tmp_path / "a.mp4", seconds=2))
        url = camera.url(path)
        assert "not trusted" in str(first_news(url).error)
        assert "not trusted" in str(first_news(url, unverified_hosts="another").error)
        assert not camera.requests
        assert isinstance(first_news(url, ca_file=authority), Online)
        assert isinstance(first_news(url, unverified_hosts="127.0.0.1"), Online)
        monkeypatch.setenv("SSL_CERT_FILE", str(authority))
        assert isinstance(first_news(url), Online)
        assert "wrong user name or password" in str(first_news(camera.url(path, "admin:no")).error)


def test_a_certificate_for_another_host_is_refused(tmp_path):
    certificate, authority = make_certificate(tmp_path, "other.test")
    with WebCamera(tmp_path, certificate=certificate) as camera:
        assert "not trusted" in str(first_news(camera.url(), ca_file=authority).error)


def test_mjpeg_is_timed_by_arrival_not_at_25_frames_a_second(camera):
    camera.rate = 5
    with updates_of(camera.url()) as updates:
        sixth = next(update for update in updates if isinstance(update, Frame) and update.index >= 5)
    assert sixth.time_s > 2 * sixth.index / 25


def test_live_hls_is_joined_at_its_end_and_never_replayed(camera, monkeypatch):
    monkeypatch.setattr(backoff, "_WAITS_S", (0.05,))
    monkeypatch.setattr(connection, "_WEB_TIMEOUTS_S", (10, 1.2))
    monkeypatch.setattr(reader, "_REPLAY_WITHIN_S", 60)
    camera.cut_segments(write_clip(camera.folder / "a.mp4"))
    camera.segments, pictures, reasons = 2, [], []
    with updates_of(camera.url("live.m3u8")) as updates:
        for update in updates:
            if isinstance(update, Frame):
                pictures.append(update.picture.bgr().tobytes())
            elif isinstance(update, Offline):
                reasons.append(str(update.error))
                if len(reasons) == 3:
                    break
                camera.playlist_ended = len(reasons) == 2
    assert 20 <= len(pictures) == len(set(pictures)) <= 25
    assert "live stream has ended" in reasons[-1]


def test_video_that_cannot_be_decoded_is_offline(camera, monkeypatch):
    monkeypatch.setattr(feed, "SILENCE_S", 30)
    monkeypatch.setattr("pipeline.sources.decoder.Decoder.decode", lambda *_: iter(()))
    write_clip(camera.folder / "a.mkv", seconds=40, rate=1)
    assert "cannot be decoded" in str(first_news(camera.url("a.mkv")).error)


def test_a_device_that_is_missing_or_no_camera_says_so(tmp_path):
    assert "no such device" in str(first_news(f"device://{tmp_path}/video0").error)
    (tmp_path / "video1").touch()
    assert "not a video capture device" in str(first_news(f"device://{tmp_path}/video1").error)


def test_a_device_gives_frames(tmp_path, monkeypatch):
    """A file of raw frames stands in for the driver."""
    (tmp_path / "raw").write_bytes(bytes(64 * 48 * 2 * 10))
    device = str(tmp_path / "raw"), "rawvideo", {"video_size": "64x48", "pixel_format": "yuyv422"}
    monkeypatch.setattr("pipeline.sources.camera.devices.ffmpeg_device", lambda *_: device)
    with updates_of("/dev/video0") as updates:
        frame = next(update for update in updates if isinstance(update, Frame) and update.index >= 3)
    assert frame.picture.bgr().shape == (48, 64, 3) and frame.captured is not None


def test_a_devices_options_become_ffmpegs():
    options = {"video_size": "640x480", "framerate": "15", "input_format": "mjpeg"}
    assert ffmpeg_device("2?size=640x480&rate=15&format=mjpeg", "linux") == ("/dev/video2", "v4l2", options)
    assert ffmpeg_device("USB Camera", "win32") == ("video=USB Camera", "dshow", {})
