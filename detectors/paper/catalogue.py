"""The architectures by name. Imports no torch, so that naming one costs nothing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from detectors.errors import DetectorError
from detectors.paper.switches import (
    RcnnSwitches,
    SiteSwitches,
    Switches,
    Yolov3Switches,
    Yolov4Switches,
    Yolov5Switches,
    Yolov7Switches,
)
from detectors.paper.tensor_file import HEADER_KEY, read_header


@dataclass(frozen=True)
class Architecture:
    name: str
    use: str
    switches: Switches
    size: int
    """The paper's input size."""
    class_count: int
    """The number of classes at which parameters and GFLOPs are quoted."""
    paper_model: str
    """The name of the pair's paper model, which is also the name of the recipe that both train with."""
    baseline: str


def _pair(
    name: str, switches: Switches, baseline: str, plain: Switches, *, use: str, size: int, class_count: int
) -> dict[str, Architecture]:
    model = Architecture(name, use, switches, size, class_count, paper_model=name, baseline=baseline)
    return {name: model, baseline: replace(model, name=baseline, use=f"baseline of {name}", switches=plain)}


ARCHITECTURES: Mapping[str, Architecture] = {
    **_pair(
        "pam-yolo",
        Yolov3Switches(down="paconv", p6=True, box_loss="ciou", focal=True),
        "yolov3",
        Yolov3Switches(),
        use="infrared cameras",
        size=512,
        class_count=2,
    ),
    **_pair(
        "yolov4-csatt",
        Yolov4Switches(block="eca", spp="dc", csatt=True, pan=True),
        "yolov4-tiny",
        Yolov4Switches(),
        use="weak hardware",
        size=416,
        class_count=20,
    ),
    **_pair(
        "at-ffrcnn",
        RcnnSwitches(neck="pfpn", anchor_ratios="kmeans", box_loss="giou", rpn_cbam=True, atfc=True),
        "faster-rcnn",
        RcnnSwitches(),
        use="construction machinery",
        size=800,
        class_count=3,
    ),
    **_pair(
        "yolo-mca",
        Yolov5Switches(mca=True),
        "yolov5s",
        Yolov5Switches(),
        use="X-ray baggage scans",
        size=640,
        class_count=80,
    ),
    **_pair(
        "yolov7-tiny-simam",
        Yolov7Switches(simam=True, box_loss="wiou3"),
        "yolov7-tiny",
        Yolov7Switches(),
        use="roads in fog",
        size=640,
        class_count=5,
    ),
    "site": Architecture(
        "site", "construction sites", SiteSwitches(), 504, class_count=4, paper_model="site", baseline="site"
    ),
}


def find_architecture(name: str) -> Architecture:
    if name not in ARCHITECTURES:
        raise DetectorError(f"Unknown architecture {name!r}. Choose one of: {', '.join(ARCHITECTURES)}.")
    return ARCHITECTURES[name]


def shipped_weights(name: str) -> Path | None:
    """The trained weights that come with Scenewatch for this architecture, if any do."""
    path = Path(__file__).parents[1] / "shipped" / f"{name}.safetensors"
    return path if name in ARCHITECTURES and path.is_file() else None


def trained_weights(folder: Path) -> dict[str, list[Path]]:
    """The `best.safetensors` files under a folder, by architecture."""
    found = defaultdict(list)
    for path in sorted(folder.rglob("best.safetensors")):
        with suppress(DetectorError):
            found[str(read_header(path, HEADER_KEY).get("architecture"))].append(path)
    return dict(found)


def untrained_message(name: str) -> str:
    """What to tell someone who asks to run an architecture that has no weights."""
    return (
        f"{name} has no trained weights. Label your footage with `scenewatch label clip.mp4 --out my-data` "
        f"(or bring a YOLO, COCO or VOC data set), train with "
        f"`scenewatch train {name} --data my-data --out runs/{name}`, then pass "
        f"`--model runs/{name}/best.safetensors`."
    )
