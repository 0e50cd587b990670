import json
from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch

from detectors.errors import DetectorError
from detectors.export import compare_candidates, verify
from detectors.loading import load_network
from detectors.paper.blueprint import Blueprint
from detectors.paper.build import build_model
from detectors.paper.checkpoint import save_model
from detectors.runtimes.openvino_import import openvino_core
from pipeline.cli.export import Format, export


def checkpoint(architecture, path, seed=0):
    torch.manual_seed(seed)
    model = build_model(replace(Blueprint.published(architecture), size=64, class_names=("car", "挖掘机")))
    # With BatchNorm's first statistics the signal dies out, and every graph would agree on a constant.
    for layer in model.eval().modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.train().momentum = 1.0
    with torch.no_grad():
        model(torch.rand(2, 3, 128, 128))
    save_model(path, model)
    return str(path)


@pytest.mark.parametrize("architecture", ["yolov7-tiny-simam", "at-ffrcnn"])
def test_round_trip(architecture, tmp_path):
    model = checkpoint(architecture, tmp_path / "best.safetensors")
    export(model, out=tmp_path / "out", size="128x64")
    module = load_network(model).module
    image = torch.rand(1, 3, 64, 128)
    expected = module(image)[0].numpy()
    assert compare_candidates(expected, module(1 - image)[0].numpy()).share < 0.5
    for name in ("model.onnx", "model.xml"):
        compiled = openvino_core().compile_model(
            tmp_path / "out" / name, "CPU", {"INFERENCE_PRECISION_HINT": "f32"}
        )
        assert (
            compare_candidates(expected, compiled({"images": image.numpy()})["candidates"][0]).share >= 0.95
        )
    described = json.loads((tmp_path / "out/model.json").read_bytes())
    assert (described["class_names"], described["input"]["shape"]) == (["car", "挖掘机"], [1, 3, 64, 128])
    graph = onnx.load(tmp_path / "out/model.onnx")
    onnx.checker.check_model(graph)
    assert json.loads(graph.metadata_props[0].value) == described


def test_a_file_that_differs_from_torch_is_refused(tmp_path):
    export(checkpoint("yolov4-csatt", tmp_path / "a.safetensors"), [Format.onnx], tmp_path / "out")
    assert json.loads((tmp_path / "out/model.json").read_bytes())["input"]["shape"] == [1, 3, 64, 64]
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"model.onnx", "model.json"}
    other = load_network(checkpoint("yolov4-csatt", tmp_path / "b.safetensors", seed=1))
    with pytest.raises(DetectorError, match="reproduces only"):
        verify(other, (64, 64), tmp_path / "out/model.onnx")


def test_candidates_are_compared_in_any_order():
    rows = np.array([[0, 0, 9, 9, 0.9, 0], [5, 5, 20, 20, 0.5, 1]])
    assert compare_candidates(rows, rows[::-1]).share == 1
    assert compare_candidates(rows, rows * [1, 1, 1, 1, 1, 0]).share == 0.5
    assert compare_candidates(rows, rows * np.nan).share == 0


@pytest.mark.parametrize(
    ("size", "words"), [("100x64", "Use --size 128x64"), ("big", "not a size"), ("99999", "not a size")]
)
def test_bad_sizes(size, words, tmp_path):
    with pytest.raises(DetectorError, match=words):
        export(checkpoint("yolov4-csatt", tmp_path / "a.safetensors"), out=tmp_path / "out", size=size)
    assert not (tmp_path / "out").exists()
