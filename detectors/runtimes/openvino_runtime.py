"""Inference with OpenVINO. Each core runs its own picture, which beats sharing one picture between cores."""

import functools
import logging
import platform
import queue
import threading
import zlib
from typing import Any

import cv2
import numpy as np

from detectors.cores import core_limit, usable_cores
from detectors.errors import DetectorError
from detectors.network import ModelInfo
from detectors.runtimes.base import MAX_DETECTIONS, PAD_GREY, NetworkDetector, Padding
from detectors.runtimes.openvino_cache import ConvertedModel
from detectors.runtimes.openvino_import import import_openvino, openvino_core

log = logging.getLogger(__name__)
openvino = import_openvino()

_COMPILED_SIZES_KEPT = 8


def _cpu_features() -> list[str]:
    return np.show_config(mode="dicts").get("SIMD Extensions", {}).get("found", [])


def _int8_is_faster() -> bool:
    """On x86, except with the matrix units that came with Sapphire Rapids, where bf16 wins."""
    return platform.machine().lower() in ("x86_64", "amd64") and "AVX512_SPR" not in _cpu_features()


def usual_precisions() -> list[str]:
    """What suits this CPU, fastest first. The last is a kind of float."""
    has_bf16 = "BF16" in openvino_core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    return ["int8"] * _int8_is_faster() + ["bf16" if has_bf16 else "f32"]


class OpenVinoDetector(NetworkDetector):
    def __init__(
        self, model: ConvertedModel, info: ModelInfo, min_score: float | None = None, precision: str = "auto"
    ) -> None:
        super().__init__(info, min_score)
        self._model = model
        self._core = openvino_core()
        usual = usual_precisions()
        if precision == "bf16" and "bf16" not in usual:
            raise DetectorError("This CPU has no bf16 instructions. Leave the precision at auto.")
        self._floats = "f32" if precision == "f32" else usual[-1]
        self._int8 = model.int8_graph() if precision == "int8" else None
        if precision == "fastest" and "int8" in usual:
            try:
                self._int8 = model.int8_graph()
            except DetectorError as error:  # Such as too little memory, where the model itself would run.
                log.warning("The model runs in %s, as it could not be tuned. %s", self._floats, error)
        if precision == "int8" and not self._int8:
            raise DetectorError(
                "This model has no int8 form that passes the accuracy check. Leave the precision at auto."
            )
        self.runtime = f"openvino-{'int8' if self._int8 else self._floats}"
        self.varied_shapes = info.stride == 1  # Without padding, hardly two stills share an input shape.
        cores = usable_cores()
        self.concurrency = min(cores, max(4, cores // 4))
        self._compiling = threading.Lock()
        self._requests = functools.lru_cache(_COMPILED_SIZES_KEPT)(self._prepare)

    def _compiled(self, width: int, height: int) -> Any:
        settings = {
            "INFERENCE_PRECISION_HINT": self._floats,
            "NUM_STREAMS": self.concurrency,
            "ENABLE_CPU_PINNING": False,  # Decoding and encoding share these cores.
        }
        if limit := core_limit():  # OpenVINO does not see a container's quota.
            settings["INFERENCE_NUM_THREADS"] = limit

        def compiled() -> Any:
            graph = self._core.read_model(self._int8 or self._model.graph(width, height))
            graph.reshape([1, 3, height, width])
            steps = openvino.preprocess.PrePostProcessor(graph)
            steps.input().tensor().set_element_type(openvino.Type.u8).set_layout(openvino.Layout("NHWC"))
            steps.input().model().set_layout(openvino.Layout("NCHW"))
            steps.input().preprocess().convert_element_type(openvino.Type.f32).scale(255.0)
            return self._core.compile_model(steps.build(), "CPU", settings)

        if not self._int8:
            return compiled()
        # An 8-bit graph is slow to compile, and small to keep. The result suits only this kind of CPU.
        cpu = zlib.crc32(repr((self._core.get_property("CPU", "FULL_DEVICE_NAME"), _cpu_features())).encode())
        name = f"{width}x{height}-{self._floats}-{cpu:x}.blob"
        blob = self._model.keep(name, lambda path: path.write_bytes(compiled().export_model().getvalue()))
        return self._core.import_model(blob.read_bytes(), "CPU", settings)

    def _prepare(self, width: int, height: int) -> queue.SimpleQueue[Any]:
        compiled = self._compiled(width, height)
        requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
        for _ in range(self.concurrency):
            request = compiled.create_infer_request()
            # Fetched under the lock: the bindings deadlock if two threads make the first `data` call.
            _ = request.get_input_tensor().data
            requests.put(request)
        return requests

    def _run(self, pictures: list[np.ndarray], padding: Padding) -> list[np.ndarray]:
        left, right, top, bottom = padding
        height, width = pictures[0].shape[:2]
        size = left + width + right, top + height + bottom
        # A graph of free size runs a little slower, but compiling for a shape costs as much as many pictures.
        free = self.varied_shapes and self.info.resizable and not self._int8
        with self._compiling:
            requests = self._requests(*((-1, -1) if free else size))
        request = requests.get()
        try:
            tensor = request.get_input_tensor()
            tensor.shape = [1, size[1], size[0], 3]
            canvas = tensor.data[0]
            canvas[:top] = canvas[top + height :] = canvas[:, :left] = canvas[:, left + width :] = PAD_GREY
            results = []
            for picture in pictures:
                cv2.cvtColor(picture, cv2.COLOR_BGR2RGB, dst=canvas[top : top + height, left : left + width])
                results.append(self._select(request.infer(share_outputs=True)[0][0]))
            return results
        finally:
            requests.put(request)

    def _select(self, candidates: np.ndarray) -> np.ndarray:
        rows = candidates[candidates[:, 4] > self.min_score]
        if self.info.nms_iou is None or not len(rows):
            return rows[np.argsort(-rows[:, 4], kind="stable")][:MAX_DETECTIONS]
        boxes: Any = np.hstack([rows[:, :2], rows[:, 2:4] - rows[:, :2]]).astype(np.float64)
        scores: Any = rows[:, 4]
        class_ids: Any = rows[:, 5].astype(np.int32)
        kept = cv2.dnn.NMSBoxesBatched(boxes, scores, class_ids, 0.0, self.info.nms_iou)
        return rows[np.asarray(kept, int)[:MAX_DETECTIONS]]
