"""Writing a `Network` as ONNX or OpenVINO, and proving that the file computes what torch does."""

import json
import warnings
from dataclasses import asdict, dataclass
from pathlib import Path

import cv2
import numpy as np
import torch

from detectors.errors import DetectorError
from detectors.network import ModelInfo, Network
from detectors.runtimes.openvino_convert import convert
from detectors.runtimes.openvino_import import import_openvino, openvino_core

Size = tuple[int, int]

OPSET = 18
INPUT_NAME, OUTPUT_NAME = "images", "candidates"

_COMPARED = 100
_BOX_TOLERANCE = 0.5
_SCORE_TOLERANCE = 0.005
# In a two-stage model, rounding can swap two proposals of equal score at the edge of the top k.
_LEAST_AGREEMENT = 0.95


@dataclass(frozen=True)
class Agreement:
    """How an exported model's output compares with torch's, over torch's best candidates."""

    share: float
    box_error: float
    score_error: float


def input_size(network: Network, asked: Size | None) -> Size | None:
    """The fixed width and height to export at, or None for a graph that takes any size."""
    info = network.info
    if asked is None:  # Anchors suit the size that they were trained at.
        return None if info.resizable and not getattr(network.module, "anchors", ()) else _usual_size(info)
    if (padded := info.padded_size(*asked)) != asked:
        raise DetectorError(
            f"This model's sides must be multiples of {info.stride}. Use --size {padded[0]}x{padded[1]}."
        )
    return asked


def describe(info: ModelInfo, size: Size | None) -> dict[str, object]:
    """What a program needs in order to use the exported graph."""
    width, height = size or (None, None)
    settings = {
        key: value
        for key, value in asdict(info).items()
        if key not in ("resizable", "closeups", "least_interval_s")
    }
    return {
        "input": {"name": INPUT_NAME, "shape": [1, 3, height, width], "values": "RGB, float32, 0 to 1"},
        "output": {"name": OUTPUT_NAME, "columns": ["x1", "y1", "x2", "y2", "score", "class_id"]},
        **settings,
    }


def write_onnx(network: Network, size: Size | None, path: Path) -> None:
    import onnx

    width, height = size or _usual_size(network.info)
    free_axes = {INPUT_NAME: {2: "height", 3: "width"}, OUTPUT_NAME: {1: "count"}}
    try:
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            torch.onnx.export(
                network.module,
                (torch.rand(1, 3, height, width),),
                path,
                input_names=[INPUT_NAME],
                output_names=[OUTPUT_NAME],
                opset_version=OPSET,
                dynamic_axes=None if size else free_axes,
                dynamo=False,  # Networks promise to be traceable, which is all that this exporter needs.
            )
    except RuntimeError as error:
        raise _unsupported("ONNX", error) from error
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {"scenewatch": json.dumps(describe(network.info, size))})
    onnx.save(model, path)


def write_openvino(network: Network, size: Size | None, path: Path) -> None:
    try:
        graph = convert(network, size)
    except Exception as error:  # OpenVINO's front ends share no base class for their errors.
        raise _unsupported("OpenVINO", error) from error
    graph.input().get_tensor().set_names({INPUT_NAME})
    graph.output().get_tensor().set_names({OUTPUT_NAME})
    graph.set_rt_info(json.dumps(describe(network.info, size)), "scenewatch")
    import_openvino().save_model(graph, path, compress_to_fp16=False)


def verify(network: Network, size: Size | None, path: Path) -> Agreement:
    """Run the file, ONNX or OpenVINO, beside torch. Raises DetectorError if they disagree."""
    # A graph of free size is tried at another shape than it was traced at.
    width, height = size or network.info.padded_size(*network.info.picture_size(3, 4))
    image = _test_picture(width, height)
    with torch.no_grad():
        expected = network.module(torch.from_numpy(image))[0].numpy()
    try:
        compiled = openvino_core().compile_model(path, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
        actual = compiled(image)[0][0]
    except RuntimeError as error:
        raise _unsupported(path.name, error) from error
    agreement = compare_candidates(expected, actual)
    if agreement.share < _LEAST_AGREEMENT:
        raise DetectorError(
            f"{path.name} reproduces only {agreement.share:.0%} of torch's boxes. "
            "Try a fixed --size, or the other --format."
        )
    return agreement


def compare_candidates(expected: np.ndarray, actual: np.ndarray) -> Agreement:
    """Pair the best expected (N, 6) rows with their nearest actual rows, since the order may differ."""
    tolerances = np.array([*[_BOX_TOLERANCE] * 4, _SCORE_TOLERANCE, 0.5])
    best = expected[np.argsort(-expected[:, 4], kind="stable")[:_COMPARED]]
    differences = (np.nan_to_num(abs(actual - row), nan=np.inf) for row in best)
    errors = np.array([rows[(rows / tolerances).max(axis=1).argmin()] for rows in differences])
    close = errors[(errors <= tolerances).all(axis=1)]
    return Agreement(
        len(close) / len(best), float(close[:, :4].max(initial=0)), float(close[:, 4].max(initial=0))
    )


def _usual_size(info: ModelInfo) -> Size:
    return info.padded_size(*info.picture_size(1, 1))


def _test_picture(width: int, height: int) -> np.ndarray:
    """Blotches of colour, as (1, 3, H, W). Unlike noise, they make the candidates differ from each other."""
    blotches = np.random.default_rng(0).random((12, 12, 3), np.float32)
    return np.ascontiguousarray(cv2.resize(blotches, (width, height)).transpose(2, 0, 1)[None])


def _unsupported(target: str, error: Exception) -> DetectorError:
    cause = " ".join(str(error).split())[:200]
    return DetectorError(f"This model cannot be exported to {target} ({cause}). Try the other --format.")
