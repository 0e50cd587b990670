import cv2
import pytest
import supervision as sv
import torch
import transformers

from detectors.errors import DetectorError, ModelUnavailableError
from detectors.loading import load_detector
from detectors.weights import find_weights
from tests.detectors.families.parity import assert_same_objects
from tests.footage import picture

SMALL = {"num_labels": 1, "num_queries": 12, "decoder_layers": 2, "encoder_layers": 1, "d_model": 32}
SQUARE = {
    **SMALL,
    "encoder_hidden_dim": 32,
    "decoder_in_channels": [32] * 3,
    "encoder_in_channels": [16, 32, 64],
}
STAGES = {"depths": [1] * 4, "hidden_sizes": [8, 16, 32, 64], "embedding_size": 8, "layer_type": "basic"}


def untrained(family, folder):
    torch.manual_seed(0)
    if family == "detr":
        backbone = transformers.ResNetConfig(**STAGES, out_features=["stage4"])
        config = transformers.DetrConfig(backbone_config=backbone, **SMALL)
        processor = transformers.DetrImageProcessor(size={"shortest_edge": 128, "longest_edge": 200})
    else:
        backbone = transformers.RTDetrResNetConfig(**STAGES, out_indices=[2, 3, 4])
        kind = transformers.RTDetrConfig if family == "rt-detr" else transformers.DFineConfig
        config = kind(backbone_config=backbone, **SQUARE)
        processor = transformers.RTDetrImageProcessor(size={"height": 128, "width": 128})
    model = transformers.AutoModelForObjectDetection.from_config(config)
    for weight in model.parameters():  # Fresh weights give every query the same answer.
        if weight.ndim > 1:
            torch.nn.init.kaiming_normal_(weight, nonlinearity="linear")
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder


def librarys_answer(folder, image, threshold):
    processor = transformers.AutoImageProcessor.from_pretrained(folder)
    model = transformers.AutoModelForObjectDetection.from_pretrained(folder).eval()
    with torch.no_grad():
        output = model(**processor(image[..., ::-1].copy(), return_tensors="pt"))
    (found,) = processor.post_process_object_detection(output, threshold, [image.shape[:2]])
    detections = sv.Detections.from_transformers(found)
    detections.xyxy = sv.clip_boxes(detections.xyxy, image.shape[1::-1])
    return detections


@pytest.mark.parametrize("family", ["detr", "rt-detr", "d-fine"])
def test_each_family_matches_its_own_post_processing(tmp_path, family):
    image = picture([("car", 40, 50), ("truck", 90, 90)])[:128, : 160 if family == "detr" else 128].copy()
    theirs = librarys_answer(untrained(family, tmp_path), image, 0.001)
    for runtime in ("openvino", "torch"):
        (ours,) = load_detector(str(tmp_path), runtime, "cpu", 0.001, precision="f32").detect([image])
        assert_same_objects(ours[ours.area > 1], theirs[theirs.area > 1], 0.001)


def test_the_pretrained_detr_matches_on_a_photograph():
    from detectors.families.ultralytics_import import import_ultralytics

    try:
        weights = find_weights("facebook/detr-resnet-50")
    except ModelUnavailableError as error:
        pytest.skip(str(error))
    image = cv2.imread(str(import_ultralytics().ASSETS / "zidane.jpg"))
    (ours,) = load_detector(weights, "openvino", precision="f32").detect([image])
    assert_same_objects(ours, librarys_answer(weights.path, image, 0.8), 0.8, iou=0.95, score=0.05)
    assert list(ours["class_name"]).count("person") == 2


def test_another_kind_of_model_is_refused(tmp_path):
    transformers.BertConfig().save_pretrained(tmp_path)
    with pytest.raises(DetectorError, match="does not hold a transformers object detector"):
        load_detector(str(tmp_path), "torch")
