"""The models that a run uses, each loaded once."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from detectors.errors import ModelUnavailableError
from detectors.loading import load_detector
from detectors.protocol import Detector
from detectors.weights import find_weights
from pipeline.analysis.pool import DetectorPool
from pipeline.config.settings import Settings
from pipeline.errors import UsageError
from trackers.evidence import WEAK

log = logging.getLogger(__name__)

DEFAULT_MODEL = "yolo11n"
FALLBACK_MODEL = "facebook/detr-resnet-50"


@dataclass
class Model:
    name: str
    digest: str
    detector: Detector
    confidence: float

    @property
    def class_names(self) -> Sequence[str]:
        return self.detector.class_names

    @property
    def runtime(self) -> str:
        return getattr(self.detector, "runtime", "custom")

    @property
    def closeups(self) -> bool:
        return getattr(getattr(self.detector, "info", None), "closeups", False)

    @property
    def least_interval_s(self) -> float:
        return getattr(getattr(self.detector, "info", None), "least_interval_s", 0.0)

    @cached_property
    def pool(self) -> DetectorPool:
        return DetectorPool(self.detector)

    def picture_size(self, width: int, height: int) -> tuple[int, int]:
        """The size at which the detector wants frames. A user's own detector gets them whole."""
        info = getattr(self.detector, "info", None)
        return info.picture_size(width, height) if hasattr(info, "picture_size") and info else (width, height)


class Models:
    def __init__(
        self, settings: Settings, own: Detector | None, earlier: str | None, may_fall_back: bool
    ) -> None:
        """`earlier` is the model of the run that this one continues."""
        self._settings = settings
        self._default = FALLBACK_MODEL if earlier == FALLBACK_MODEL else DEFAULT_MODEL
        self._may_fall_back = may_fall_back
        self._loaded: dict[str | None, Model] = {}
        if own is not None:
            if not (hasattr(own, "detect") and hasattr(own, "class_names")):
                raise UsageError(
                    "A detector needs `class_names` and a `detect(images)` method. See docs/python.md."
                )
            name = type(own).__name__
            self._loaded[settings.model] = Model(name, name, own, settings.confidence or 0.25)

    def get(self, name: str | None) -> Model:
        if name not in self._loaded:
            self._loaded[name] = self._load(name) if name else self._load_default()
        return self._loaded[name]

    def close(self) -> None:
        for model in self._loaded.values():
            if "pool" in vars(model):
                model.pool.close()

    def _load_default(self) -> Model:
        try:
            return self._load(self._default)
        except ModelUnavailableError:
            if not self._may_fall_back:
                raise
        log.warning(
            "%s cannot be downloaded, so this run uses %s, which is slower.", DEFAULT_MODEL, FALLBACK_MODEL
        )
        return self._load(FALLBACK_MODEL)

    def _load(self, name: str) -> Model:
        settings, weights = self._settings, find_weights(name)
        detector = load_detector(
            weights,
            settings.runtime,
            settings.device,
            precision=settings.precision,
            size=settings.size,
            allow_int8=True,
        )
        confidence = settings.confidence or detector.info.confidence
        detector.min_score = confidence * WEAK
        is_file = Path(name).suffix.lower() in (".pt", ".safetensors")
        return Model(Path(name).stem if is_file else name, weights.digest, detector, confidence)
