import json

import cv2
import pytest

from pipeline.cli.probe import probe
from pipeline.config.loading import load_settings
from pipeline.errors import SourceError, UsageError
from pipeline.planning.inputs import find_inputs
from tests.conftest import ROOT
from tests.footage import picture, write_clip
from tests.servers.web_camera import WebCamera


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_files_rate_is_measured_and_no_still_is_overwritten(tmp_path, capsys):
    write_clip(tmp_path / "a.mp4", lambda _: picture(), times=[number / 10 for number in range(60)])
    probe("a.mp4")
    assert "10.0 frames a second" in capsys.readouterr().out
    probe("a.mp4", as_json=True)
    assert json.loads(capsys.readouterr().out) == {
        "input": "a.mp4", "codec": "h264", "width": 320, "height": 180, "rate": 10.0,
        "keyframe_interval_s": 2.5, "pace": None, "still": "a-grid-2.jpg",
    }  # fmt: skip
    drawn = cv2.absdiff(cv2.imread("a-grid.jpg"), picture()).max(axis=2)
    assert drawn[60:90, 100].mean() > 30 > drawn[60:90, 125].mean()
    with pytest.raises(UsageError, match="exists"):
        probe("a.mp4", out=tmp_path / "a-grid.jpg")


def test_a_camera_is_probed_by_its_name_in_a_config(tmp_path, capsys):
    with WebCamera(tmp_path, ("admin", "hunter2")) as camera:
        (config := tmp_path / "site.yaml").write_text(f"sources: [{{name: gate, input: '{camera.url()}'}}]")
        probe("gate", config, seconds=0.3)
    printed = capsys.readouterr().out
    assert "mjpeg" in printed and "320x180" in printed and "hunter2" not in printed
    assert cv2.imread("gate-grid.jpg").shape == (180, 320, 3)


def test_a_failure_names_its_cause_and_leaves_nothing(tmp_path):
    with WebCamera(tmp_path, ("admin", "right")) as camera, pytest.raises(SourceError) as caught:
        probe(camera.url(login="admin:hunter2"))
    assert "wrong user name or password" in str(caught.value) and "hunter2" not in str(caught.value)
    assert not list(tmp_path.iterdir())


def test_the_shipped_config_names_its_cameras(monkeypatch):
    monkeypatch.setenv("CAMERA_PASSWORD", "p@/#")
    settings = load_settings(ROOT / "configs/cameras.yaml")
    assert [found.name for found in find_inputs(settings)] == ["north", "gate"]
