"""What version 0.1.0 wrote must still load and resume.

`released/` holds what it wrote, without the tensors' values: for each architecture a checkpoint's header
and a digest of its tensors' names and shapes, and a run of `yolov4-tiny` stopped after two steps of three.
"""

import hashlib
import json
import shutil
import zlib
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from detectors.paper import checkpoint
from detectors.paper.build import build_model
from detectors.training.start import train

RELEASED = Path(__file__).with_name("released")
MODELS = json.loads((RELEASED / "models.json").read_bytes())
STOPPED = json.loads((RELEASED / "stopped.json").read_bytes())


def layout_digest(tensors):
    layout = sorted((name, list(tensor.shape), str(tensor.dtype)) for name, tensor in tensors.items())
    return hashlib.sha256(json.dumps(layout).encode()).hexdigest()[:16]


def filled(shapes):
    """Values that depend only on each tensor's name and shape."""

    def tensor(name, shape):
        if name.endswith("num_batches_tracked"):
            return torch.tensor(2)
        values = np.random.default_rng(zlib.crc32(name.encode())).random(shape, np.float32)
        values = (values - 0.5) * 4 / np.prod(shape[1:]) ** 0.5 if len(shape) > 1 else values + 0.5
        return torch.tensor(abs(values) if "exp_avg_sq" in name else values, dtype=torch.float32)

    return {name: tensor(name, shape) for name, shape in shapes.items()}


def best_boxes(path):
    rows = checkpoint.load_network(path).module(filled({"image": [1, 3, 64, 96]})["image"].abs() * 70)[0]
    return rows[rows[:, 4].topk(3).indices].numpy()


@pytest.mark.parametrize("name", MODELS)
def test_each_header_builds_the_tensors_that_were_saved_with_it(name):
    header = MODELS[name]["header"]
    with torch.device("meta"):
        model = build_model(checkpoint._blueprint(header, RELEASED))
    assert header["format_version"] == checkpoint.FORMAT_VERSION
    assert layout_digest(model.state_dict()) == MODELS[name]["layout"]


def test_a_checkpoint_gives_the_boxes_that_it_gave(tmp_path):
    header = json.dumps(MODELS["yolov4-tiny"]["header"])
    save_file(filled(STOPPED["model"]), tmp_path / "best.safetensors", {"scenewatch": header})
    assert best_boxes(tmp_path / "best.safetensors") == pytest.approx(np.array(STOPPED["boxes"]), rel=1e-3)


def test_a_stopped_run_is_continued(job):
    same = job("yolov4-tiny", steps=3)
    same.out.mkdir()
    shutil.copy(RELEASED / "training.json", same.out)
    shapes = {f"{part}/{name}": s for part in ("model", "average") for name, s in STOPPED["model"].items()}
    header = {"scenewatch_resume": json.dumps(STOPPED["header"] | {"seconds": 1000})}
    save_file(filled(shapes | STOPPED["optimiser"]), same.out / "resume.safetensors", header)
    record = train(same, quiet=True)
    assert (record.finished, record.steps) == (True, 3) and record.seconds > 1000
    last = checkpoint.load_model(same.out / "last.safetensors")
    assert last.body.reduce[0].norm.num_batches_tracked == 2  # Not averaged, so it stays as it was restored.
    assert train(same, quiet=True) == record
