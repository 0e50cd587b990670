import json
import sys

import typer
from typer.testing import CliRunner

from detectors.paper.catalogue import ARCHITECTURES
from detectors.paper.tensor_file import write_tensors
from pipeline.cli.models import models


def invoke(*words):
    app = typer.Typer()
    app.command()(models)
    return CliRunner().invoke(app, words, catch_exceptions=False).stdout


def test_json_gives_costs_and_the_weights_found(tmp_path):
    for name in ("fog", "broken"):
        (tmp_path / name).mkdir()
    write_tensors(tmp_path / "fog/best.safetensors", {}, "scenewatch", {"architecture": "yolov7-tiny"})
    (tmp_path / "broken/best.safetensors").write_text("not weights")
    rows = {row["name"]: row for row in json.loads(invoke("--json", "--runs", str(tmp_path)))}
    assert list(rows) == list(ARCHITECTURES)
    assert (rows["pam-yolo"]["parameters"], rows["pam-yolo"]["gflops"]) == (59_595_060, 32.26)
    assert {name: row["weights"] for name, row in rows.items() if row["weights"]} == {
        "yolov7-tiny": [str(tmp_path / "fog/best.safetensors")]
    }


def test_the_table_fits_a_narrow_terminal(tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    table = invoke("--runs", str(tmp_path / "absent"))
    assert all(name in table for name in ARCHITECTURES)
    assert "45,441,494" in table and "…" not in table


def test_costs_are_counted_once(tmp_path, monkeypatch):
    first = invoke("--json", "--runs", str(tmp_path))
    monkeypatch.setitem(sys.modules, "torch", None)
    assert invoke("--json", "--runs", str(tmp_path)) == first
