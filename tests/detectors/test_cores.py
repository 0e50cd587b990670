from types import SimpleNamespace

import pytest

from detectors import cores
from detectors.network import ModelInfo
from detectors.runtimes.openvino_runtime import OpenVinoDetector, openvino


@pytest.mark.parametrize(("quota", "threads"), [("100000 100000", 1), ("max 100000", 0)])
def test_openvino_keeps_within_a_containers_quota(tmp_path, monkeypatch, quota, threads):
    monkeypatch.delenv(cores.CORES_VARIABLE, raising=False)
    monkeypatch.setattr(cores, "Path", lambda _: SimpleNamespace(read_text=lambda encoding: quota))
    monkeypatch.setattr(cores, "psutil", SimpleNamespace(Process=object, cpu_count=lambda: 64))
    images = openvino.opset13.parameter([1, 3, 32, 32], openvino.Type.f32)
    openvino.save_model(openvino.Model([openvino.opset13.relu(images)], [images]), tmp_path / "model.xml")
    detector = OpenVinoDetector(
        SimpleNamespace(graph=lambda *_: tmp_path / "model.xml"), ModelInfo(("car",), 32)
    )
    real = detector._core
    detector._core = SimpleNamespace(read_model=real.read_model, compile_model=lambda *given: given[-1])
    assert detector._compiled(32, 32).get("INFERENCE_NUM_THREADS", 0) == threads
