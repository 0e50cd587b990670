import json
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from detectors.errors import DetectorError
from detectors.paper.checkpoint import load_model
from pipeline.cli.train import train
from tests.conftest import ROOT
from tests.detectors.training.scenes import write_scenes


@pytest.fixture
def arguments(tmp_path):
    data = write_scenes(tmp_path / "data", 4)
    return ["--data", str(data), "--out", str(tmp_path / "out"), "--size", "96", "--device", "cpu"]


def invoke(*words):
    app = typer.Typer()
    app.command()(train)
    return CliRunner().invoke(app, words, catch_exceptions=False)


def test_options_reach_the_checkpoint(arguments, tmp_path):
    settings = ["--set", "dilations=2,2", "--set", "pan=false", "--classes", "green"]
    result = invoke("YOLOv4-CSATT", *arguments, "--epochs", "1", *settings)
    assert result.exit_code == 0
    assert "Best AP50" in result.stderr and "finds almost nothing" in result.stderr
    blueprint = load_model(tmp_path / "out/best.safetensors").blueprint
    assert (blueprint.size, blueprint.class_names) == (96, ("green",))
    assert (blueprint.switches.dilations, blueprint.switches.pan, blueprint.switches.csatt) == (
        (2, 2),
        False,
        True,
    )


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (["--set", "rate"], "Write NAME=VALUE"),
        (["--set", "rate=["], "Write NAME=VALUE"),
        (["--minutes", "0"], "above 0"),
        (["--batch", "0"], "batch cannot be 0"),
        (["--device", "tpu"], "Unknown device"),
        (["--init", "nowhere.safetensors"], "not a file"),
    ],
)
def test_mistakes_are_explained_before_any_training(arguments, tmp_path, extra, message):
    with pytest.raises(DetectorError, match=message):
        invoke("yolov5s", *arguments, *extra)
    assert not list(tmp_path.glob("out/[!.]*"))


def test_a_bad_label_is_named_or_skipped(arguments, tmp_path):
    (tmp_path / "data/labels/002.txt").write_text("0 0.5 0.5 0.2 0.2\n1 half 0.5\n")
    with pytest.raises(DetectorError, match=r"002\.txt.*2"):
        invoke("yolov7-tiny", *arguments, "--steps", "1")
    assert "Pictures: 3," in invoke("yolov7-tiny", *arguments, "--steps", "1", "--skip-bad").stderr


def test_two_processes_train_one_model(arguments, tmp_path):
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    local = ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    length = ["--steps", "3", "--minutes", "10", "--set", "accumulate_to=8"]
    command = [*launch, *local, ROOT / "run.py", "train", "yolov7-tiny-simam", *arguments, *length]
    result = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("on 2 x cpu") == result.stderr.count("Best AP50") == 1
    record = json.loads((tmp_path / "out/training.json").read_text())
    assert (record["finished"], record["images"]) == (True, 24)


def test_training_needs_no_video_or_inference_library():
    block = "import sys; sys.modules.update(dict.fromkeys(['openvino', 'ultralytics', 'av']))"
    script = f"{block}; import detectors.training.loop"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_bad_data_is_reported_without_waiting_for_torch(tmp_path):
    script = "import sys; sys.modules['torch'] = None; from pipeline.cli.main import main; main()"
    words = ["train", "site", "--data", tmp_path, "--out", tmp_path / "out", "--device", "cpu"]
    result = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True, cwd=ROOT)
    assert (result.returncode, "no labels with class names" in result.stderr) == (2, True)
