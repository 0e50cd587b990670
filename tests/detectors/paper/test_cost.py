"""Parameter counts and GFLOPs of every published layout and ablation."""

from dataclasses import replace

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from detectors.paper.blueprint import Blueprint
from detectors.paper.build import build_model
from detectors.paper.cost import measure_cost

LAYOUTS = [
    ("yolov3", {}, 61_529_119, 98.91),
    ("yolov3", {"down": "se"}, 61_694_591, 98.91),
    ("yolov3", {"down": "paconv"}, 58_587_679, 96.50),
    ("pam-yolo", {}, 59_595_060, 32.26),
    ("yolov4-tiny", {}, 5_918_006, 6.81),
    ("yolov4-tiny", {"block": "eca"}, 6_110_818, 8.50),
    ("yolov4-tiny", {"block": "eca", "spp": "dc"}, 7_952_226, 9.12),
    ("yolov4-csatt", {"pan": False}, 7_952_232, 9.12),
    ("yolov4-csatt", {}, 8_837_224, 9.42),
    ("yolov4-csatt", {"spp": "max"}, 7_258_472, 8.89),
    ("yolov4-csatt", {"block_attn": "se"}, 8_840_187, 9.42),
    ("yolov4-csatt", {"block_attn": "cbam"}, 8_840_583, 9.43),
    ("yolov4-tiny", {"csatt": True, "pan": True}, 6_803_004, 7.11),
    ("faster-rcnn", {"backbone": "vgg16", "neck": "none"}, 136_740_767, 642.72),
    ("faster-rcnn", {"neck": "none"}, 38_558_111, 133.51),
    ("faster-rcnn", {}, 41_362_531, 267.87),
    ("faster-rcnn", {"neck": "pfpn"}, 44_903_011, 298.83),
    ("at-ffrcnn", {"atfc": False}, 44_911_574, 298.84),
    ("at-ffrcnn", {}, 45_441_494, 299.90),
    ("yolov5s", {}, 7_235_389, 16.43),
    ("yolo-mca", {"mca_attn": "none"}, 12_021_053, 20.26),
    ("yolo-mca", {"mca_attn": "se"}, 12_046_445, 20.26),
    ("yolo-mca", {"mca_attn": "cbam"}, 12_046_742, 20.26),
    ("yolo-mca", {}, 12_041_093, 20.26),
    ("yolov7-tiny", {}, 6_025_812, 13.06),
    ("yolov7-tiny-simam", {}, 6_025_812, 13.06),
]


@pytest.mark.parametrize(("name", "switches", "parameters", "gflops"), LAYOUTS)
def test_cost(name, switches, parameters, gflops):
    blueprint = Blueprint.published(name)
    cost = measure_cost(replace(blueprint, switches=blueprint.switches.model_copy(update=switches)))
    assert cost.parameters == parameters
    assert cost.gflops == pytest.approx(gflops, rel=0.001)


@pytest.mark.parametrize(
    ("name", "each"),
    [
        ("yolov3", 5385),
        ("pam-yolo", 6156),
        ("yolov4-csatt", 2310),
        ("at-ffrcnn", 5125),
        ("yolo-mca", 2697),
        ("yolov7-tiny", 2706),
    ],
)
def test_parameters_for_each_class(name, each):
    one, two = (measure_cost(replace(Blueprint.published(name), class_names=names)) for names in ("a", "ab"))
    assert two.parameters - one.parameters == each


def test_the_second_stage_is_counted_as_it_runs():
    blueprint = replace(Blueprint.published("faster-rcnn"), size=64)
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        build_model(blueprint).eval()(torch.rand(1, 3, 64, 64))
    assert measure_cost(blueprint).gflops == pytest.approx(counter.get_total_flops() / 1e9)
