import os
import pickle
import subprocess
import sys

import av
import numpy as np
import pytest
import supervision as sv
import torch

from detectors.errors import DetectorError
from detectors.families.ultralytics_import import import_ultralytics
from detectors.loading import load_detector, load_network
from tests.detectors.families.parity import assert_same_objects
from tests.footage import picture

SIZE = 128


def briefly_trained(architecture, path):
    """Long enough on one picture for its scores to stand apart."""
    import_ultralytics()
    from ultralytics.cfg import get_cfg
    from ultralytics.nn.tasks import DetectionModel

    torch.manual_seed(0)
    model = DetectionModel(f"{architecture}.yaml", nc=2, verbose=False).train()
    model.args = get_cfg()
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 0.5
    image = torch.from_numpy(scene()[..., ::-1].copy()).permute(2, 0, 1) / 255
    boxes = torch.tensor([[30, 30, 30, 24], [90, 60, 30, 24]]) / torch.tensor([128, 96, 128, 96])
    batch = {
        "img": image[None],
        "bboxes": boxes,
        "cls": torch.tensor([[0.0], [1.0]]),
        "batch_idx": torch.zeros(2),
    }
    optimiser = torch.optim.Adam(model.parameters(), 5e-3)
    for step in range(45):
        optimiser.zero_grad()
        loss = model.loss(batch)[0].sum()
        if step < 38:  # The last steps only let BatchNorm's statistics settle.
            loss.backward()
            optimiser.step()
    model.criterion = model.args = None
    torch.save({"model": model.eval(), "train_args": {"imgsz": SIZE}}, path)
    return path


def scene():
    return picture([("car", 30, 30), ("truck", 90, 60)])[:96, :128].copy()


@pytest.fixture(scope="module")
def yolo26(tmp_path_factory):
    return briefly_trained("yolo26n", tmp_path_factory.mktemp("weights") / "model.pt")


@pytest.mark.parametrize("runtime", ["openvino", "torch"])
@pytest.mark.parametrize("end_to_end", [False, True])
def test_both_heads_match_predict(yolo26, tmp_path, runtime, end_to_end):
    checkpoint = torch.load(yolo26, weights_only=False)
    checkpoint["model"].end2end = end_to_end
    torch.save(checkpoint, path := tmp_path / "model.pt")
    detector = load_detector(str(path), runtime, "cpu", min_score=0.002, precision="f32")
    assert (detector.info.nms_iou is None) == end_to_end
    options = {"nms": False, "agnostic_nms": True} if end_to_end else {}
    for image in (scene(), np.kron(scene()[:80], np.ones((2, 2, 1), np.uint8))):
        (theirs,) = import_ultralytics().YOLO(path).predict(image, conf=0.002, verbose=False, **options)
        assert_same_objects(
            detector.detect([image])[0], sv.Detections.from_ultralytics(theirs), 0.002, score=0.001
        )


@pytest.mark.parametrize(
    ("runtime", "precision", "tolerances"),
    [
        ("openvino", "f32", {}),
        ("torch", "f32", {}),
        ("openvino", "auto", {"iou": 0.9, "score": 0.06}),
        ("torch", "bf16", {"iou": 0.9, "score": 0.06}),
        ("openvino", "int8", {"iou": 0.8, "score": 0.2}),
    ],
)
def test_yolo11n_matches_predict_on_a_batch_of_mixed_sizes(shared, runtime, precision, tolerances):
    weights = shared / "models/yolo11n.pt"
    with av.open(str(shared / "video/road_dual_carriageway_720p.mp4")) as video:
        frame = next(video.decode(video=0)).to_ndarray(format="bgr24")
    images = [frame, frame[:, 500:1100].copy(), frame[::-1][::-1]]
    detector = load_detector(str(weights), runtime, "cpu", precision=precision)
    for ours, image in zip(detector.detect(images), images, strict=True):
        (theirs,) = import_ultralytics().YOLO(weights).predict(image, verbose=False)
        assert_same_objects(ours, sv.Detections.from_ultralytics(theirs), 0.25, **tolerances)


def test_varied_shapes_are_compiled_once_and_give_the_same_boxes(yolo26):
    fixed, free = (load_detector(str(yolo26), "openvino", min_score=0.0, precision="f32") for _ in range(2))
    free.varied_shapes = True
    for image in (scene()[:60], scene(), scene()[:80], scene()[:60]):
        ours, expected = free.detect([image])[0], fixed.detect([image])[0]
        assert ours.xyxy[0] == pytest.approx(expected.xyxy[0], abs=0.01)
        assert ours.confidence[0] == pytest.approx(expected.confidence[0], rel=0.001)
    assert [detector._requests.cache_info().misses for detector in (fixed, free)] == [2, 1]


def test_a_model_that_cannot_be_checked_is_not_quantised(yolo26):
    assert load_detector(str(yolo26), "openvino", allow_int8=True).runtime in (
        "openvino-bf16",
        "openvino-f32",
    )
    with pytest.raises(DetectorError, match="no int8 form"):
        load_detector(str(yolo26), "openvino", precision="int8")


def test_a_model_whose_tuning_fails_still_runs(yolo26, monkeypatch, caplog):
    def killed(_):
        raise DetectorError("Killed.")

    monkeypatch.setattr("detectors.runtimes.openvino_cache.ConvertedModel.int8_graph", killed)
    monkeypatch.setattr("detectors.runtimes.openvino_runtime.usual_precisions", lambda: ["int8", "f32"])
    assert load_detector(str(yolo26), "openvino", allow_int8=True).runtime == "openvino-f32"
    assert "could not be tuned" in caplog.text


def test_a_warm_run_imports_no_torch_and_reports_to_nobody(yolo26, tmp_path):
    load_detector(str(yolo26), "openvino")
    script = (
        "import sys, numpy, scenewatch; from detectors.loading import load_detector;"
        "sys.addaudithook(lambda event, _: event.startswith('socket.') and print('network', event));"
        f"load_detector({str(yolo26)!r}, 'openvino').detect([numpy.zeros((64, 64, 3), 'u1')]);"
        "print({'torch', 'ultralytics'} & set(sys.modules))"
    )
    plain = {
        key: value for key, value in os.environ.items() if key not in ("CI", "OPENVINO_TELEMETRY_OPTOUT")
    }
    output = subprocess.check_output(
        [sys.executable, "-c", script], env=plain | {"HOME": str(tmp_path)}, text=True
    )
    assert output.strip() == "set()" and not (tmp_path / "intel").exists()


def test_a_pickle_cannot_run_code(tmp_path):
    class Surprise:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    (tmp_path / "model.pt").write_bytes(pickle.dumps(Surprise(), protocol=2))
    with pytest.raises(DetectorError, match="damaged, or holds more"):
        load_network(str(tmp_path / "model.pt"))
    assert not (tmp_path / "made").exists()


def test_a_file_is_loaded_from_the_path_given(tmp_path):
    model = import_ultralytics().nn.tasks.DetectionModel("yolo11n.yaml", nc=2, verbose=False)
    torch.save({"model": model}, path := tmp_path / "o'brien's yolov5s.pt")
    assert load_network(str(path)).info.class_names == ("0", "1")
