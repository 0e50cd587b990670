"""The deployment files agree with the package and the command line."""

import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import typer
import yaml

from pipeline.cli.main import app
from pipeline.config.loading import load_settings
from pipeline.planning.inputs import find_inputs

ROOT = Path(__file__).parents[1]
DEPLOY = ROOT / "deploy"
UNIT = (DEPLOY / "scenewatch.service").read_text()


def parsed(arguments):
    name, *options = arguments
    return typer.main.get_command(app).commands[name].make_context(name, options).params


def test_the_units_command_is_valid():
    [line] = [line for line in UNIT.splitlines() if line.startswith("ExecStart=")]
    assert str(parsed(shlex.split(line)[1:])["out"]) == "/var/lib/scenewatch"


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_accepts_the_unit(tmp_path):
    unit = tmp_path / "scenewatch.service"
    unit.write_text(UNIT.replace("/opt/scenewatch/bin/scenewatch", sys.executable))
    check = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert (check.returncode, unit.name in check.stderr) == (0, False), check.stderr


def test_the_compose_command_and_config_point_at_the_camera_and_the_broker(monkeypatch):
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    broker = parsed(services["scenewatch"]["command"])["kafka"]
    assert f"://{broker}," in services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    monkeypatch.setenv("CAMERA_URL", "rtsp://me:secret@127.0.0.1:8554/gate")
    [camera] = find_inputs(load_settings(DEPLOY / "config.yaml", {"kafka": broker}))
    assert camera.location.shown == "rtsp://127.0.0.1:8554/gate"


def test_the_image_is_built_from_every_package():
    packages = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]["find"]
    allowed = (DEPLOY / "Dockerfile.dockerignore").read_text().splitlines()
    assert {f"!{pattern.rstrip('*')}" for pattern in packages["include"]} <= set(allowed)
