"""What must hold for every model: gradients everywhere, and the same boxes after saving and exporting."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from detectors.errors import DetectorError
from detectors.export import write_onnx
from detectors.paper.blueprint import Blueprint
from detectors.paper.build import build_model
from detectors.paper.catalogue import ARCHITECTURES
from detectors.paper.checkpoint import load_model, load_network, save_model
from detectors.paper.targets import Targets
from detectors.paper.tensor_file import read_tensors
from detectors.runtimes.openvino_convert import convert
from detectors.runtimes.openvino_import import openvino_core

PAIRED = [name for name in ARCHITECTURES if name != "site"]
PAPER_MODELS = [name for name in PAIRED if name == ARCHITECTURES[name].paper_model]
ABLATIONS = [
    ("yolov4-csatt", {"block_attn": "cbam", "spp": "max", "assigner": "simota"}),
    ("yolo-mca", {"mca_attn": "se", "box_loss": "wiou2", "focal": True}),
    ("faster-rcnn", {"neck": "none"}),
]
BOXES = torch.tensor([[4, 4, 60, 58], [70, 20, 90, 50], [30, 30, 36, 38], [10, 8, 120, 60.0]])
TARGETS = Targets(
    BOXES, torch.tensor([0, 1, 1, 0]), torch.tensor([0, 0, 1, 1]), torch.zeros(4, dtype=torch.bool)
)


def small_model(name, **switches):
    torch.manual_seed(0)
    blueprint = Blueprint.published(name)
    switches = blueprint.switches.model_copy(update=switches)
    return build_model(replace(blueprint, switches=switches, class_names=("car", "bus"), size=128))


def assert_same_candidates(expected, actual):
    """Near ties may change the order, and which proposals an R-CNN keeps."""
    assert expected.shape == actual.shape
    errors = (np.abs(expected[:, None] - actual) / [0.1, 0.1, 0.1, 0.1, 0.002, 0.5]).max(axis=2).min(axis=1)
    assert (errors < 1).mean() > 0.95


@pytest.mark.parametrize(("name", "switches"), [(name, {}) for name in PAIRED] + ABLATIONS)
def test_every_parameter_gets_a_gradient(name, switches):
    model = small_model(name, **switches)
    sum(model(torch.rand(2, 3, 64, 128), TARGETS).values()).backward()
    # Zero is right for a bias that a BatchNorm follows, and can be for an MLP of two to four ReLUs.
    may_idle = ("squeeze.0.bias", "branch.1.mlp.")
    idle = [key for key, weight in model.named_parameters() if weight.grad is None or not weight.grad.any()]
    assert [key for key in idle if not any(part in key for part in may_idle)] == []
    assert all(weight.grad.isfinite().all() for weight in model.parameters())


@pytest.mark.parametrize("name", ["yolov4-csatt", "yolov7-tiny-simam", "at-ffrcnn"])
def test_a_batch_of_background_still_reaches_every_parameter(name):
    """Training on several devices would stall on a parameter that one of them leaves out."""
    model = small_model(name)
    terms = model(torch.rand(2, 3, 64, 64), TARGETS.where(TARGETS.ignored))
    sum(terms.values()).backward()
    assert terms["box"] == 0 < terms["objectness"]
    assert all(weight.grad.isfinite().all() for weight in model.parameters())


@pytest.fixture(scope="session")
def core():
    return openvino_core()


@pytest.mark.parametrize("name", PAPER_MODELS)
def test_save_load_fuse_and_export(name, core, tmp_path):
    model, images = small_model(name), torch.rand(2, 3, 128, 192)
    for part in model.modules():
        if isinstance(part, torch.nn.BatchNorm2d):
            part.momentum, part.weight.data = 1.0, torch.rand_like(part.weight) * 0.5 + 0.25
    with torch.no_grad():
        model(images)  # gives BatchNorm real statistics to fuse
        expected = model.eval()(images).numpy()
    path = tmp_path / "best.safetensors"
    save_model(path, model)
    assert load_model(path).blueprint == replace(model.blueprint, anchors=model.anchors)

    network = load_network(path)
    assert network.info.class_names == ("car", "bus")
    assert not any(
        isinstance(part, torch.nn.BatchNorm2d) or part.training for part in network.module.modules()
    )
    assert_same_candidates(expected[1], network.module(images[1:])[0].numpy())
    write_onnx(network, (192, 128), tmp_path / "model.onnx")
    for graph in (convert(network, (192, 128)), tmp_path / "model.onnx"):
        compiled = core.compile_model(graph, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
        assert compiled.output().partial_shape.is_static
        assert_same_candidates(expected[1], compiled(images[1:].numpy())[0][0])
    if network.info.resizable:  # traced at another size
        compiled = core.compile_model(convert(network, None), "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
        assert_same_candidates(expected[1], compiled(images[1:].numpy())[0][0])
    for file in tmp_path.iterdir():
        file.unlink()  # hundreds of megabytes


def test_boxes_stay_precise_under_bfloat16():
    model, images = small_model("yolov7-tiny").eval(), torch.rand(1, 3, 32, 1280)
    with torch.no_grad():
        exact = model(images)
        with torch.autocast("cpu", torch.bfloat16):
            rounded = model(images)
    assert (exact - rounded)[..., :4].abs().max() < 0.25  # bfloat16 itself has steps of 8 beyond 1,024


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "best.safetensors"
    save_model(path, small_model("yolov4-tiny"))
    return path


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "Upgrade Scenewatch"),
        ({"architecture": "yolov99"}, "Upgrade Scenewatch"),
        ({"class_names": ["one"]}, "do not fit the header"),
        ({"anchors": [[[1, 2]]]}, "do not fit the header"),
        ({"size": 0}, "do not fit the header"),
        ({"size": 10**6}, "do not fit the header"),
        ({"switches": {"colour": "red"}}, "unknown setting 'colour'"),
    ],
)
def test_a_wrong_header_is_explained(saved, tmp_path, change, message):
    tensors, header = read_tensors(saved, "scenewatch")
    save_file(tensors, tmp_path / "bad.safetensors", {"scenewatch": json.dumps(header | change)})
    with pytest.raises(DetectorError, match=message):
        load_model(tmp_path / "bad.safetensors")


def test_foreign_cut_and_missing_files_are_explained(saved, tmp_path):
    save_file({"x": torch.ones(1)}, tmp_path / "foreign")
    (tmp_path / "cut").write_bytes(saved.read_bytes()[:100_000])
    for name, message in [("foreign", "not a Scenewatch model"), ("cut", "damaged"), ("gone", "not a file")]:
        with pytest.raises(DetectorError, match=message):
            load_model(tmp_path / name)


def test_the_catalogue_and_the_fog_need_no_torch():
    script = (
        "import sys, detectors.training.fog; from detectors.paper.catalogue import untrained_message;"
        "print(untrained_message('yolo-mca')); assert 'torch' not in sys.modules"
    )
    assert "scenewatch train yolo-mca --data" in subprocess.check_output(
        [sys.executable, "-c", script], text=True
    )
