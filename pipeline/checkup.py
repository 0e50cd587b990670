"""What this machine has and lacks for running Scenewatch."""

import importlib
import platform
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import metadata

from detectors.errors import DetectorError

_LIBRARIES = {
    "numpy": "numpy",
    "av": "av",
    "opencv-python": "cv2",
    "supervision": "supervision",
    "openvino": "detectors.runtimes.openvino_runtime",
    "torch": "torch",
    "torchvision": "torchvision",
    "arro3-io": "arro3.io",
    "kafka-python": "kafka",
    "fastapi": "fastapi",
}
"""Each with a module whose import proves that it works."""
_LISTED_ONLY = ("ultralytics", "transformers", "timm", "nncf")
_EXTRAS = {"ray": ("ray", "--ray"), "s3fs": ("s3", "s3:// sources")}
_LEAST_FREE_BYTES = 10**9


@dataclass(frozen=True)
class Finding:
    subject: str
    text: str
    ok: bool = True


def import_remedy(error: BaseException) -> str | None:
    """For the known ways in which an installation is broken."""
    if any(library in str(error) for library in ("libGL.so", "libgthread", "libglib", "libxcb")):
        return (
            "OpenCV needs desktop libraries that this machine lacks. "
            "Run: pip install --force-reinstall --no-deps opencv-python-headless"
        )
    if "torchvision::nms" in str(error):
        return (
            "torch and torchvision are different builds. Uninstall both, then install them together, "
            "with the command on pytorch.org."
        )
    return None


def findings(model: str | None) -> Iterator[Finding]:
    """With a `model`, it is fetched, converted and run once, as a first run would."""
    yield Finding("scenewatch", metadata.version("scenewatch"))
    yield Finding("Python", f"{platform.python_version()} on {platform.system()} {platform.machine()}")
    checks: dict[str, Callable[[], str]] = {
        **{name: partial(_working, name, module) for name, module in _LIBRARIES.items()},
        **{name: partial(metadata.version, name) for name in _LISTED_ONLY},
        **{name: partial(_extra, name) for name in _EXTRAS},
        "SQLite": lambda: sqlite3.sqlite_version,
        "Environment": _own_environment,
        "Video": _codecs,
        "Cache": _cache,
        "Runtime": _runtime,
        "Model": partial(_model, model) if model else _default_model,
    }
    for subject, check in checks.items():
        try:
            yield Finding(subject, check())
        except DetectorError as error:
            yield Finding(subject, str(error), ok=False)
        except Exception as error:  # A broken library may raise anything.
            cause = f"{type(error).__name__}: {error}".splitlines()[0].rstrip(".")
            yield Finding(subject, import_remedy(error) or f"{cause}. Install Scenewatch again.", ok=False)


def _working(name: str, module: str) -> str:
    importlib.import_module(module)
    return _version(name) or _version(f"{name}-headless") or "installed"


def _version(name: str) -> str | None:
    return next((found.version for found in metadata.distributions(name=name)), None)


def _extra(name: str) -> str:
    extra, use = _EXTRAS[name]
    return _version(name) or f"not installed. For {use}, install Scenewatch with its [{extra}] extra."


def _own_environment() -> str:
    if _version("trackers"):
        raise DetectorError(
            "PyPI's trackers package has the name of one of ours. Give Scenewatch its own environment."
        )
    return "no clashing packages"


def _codecs() -> str:
    import av

    if missing := {"h264", "hevc", "libx264"} - av.codecs_available:
        raise DetectorError(
            f"PyAV's FFmpeg lacks {', '.join(sorted(missing))}. "
            "Run: pip install --force-reinstall --only-binary av av"
        )
    return f"FFmpeg {av.ffmpeg_version_info}; reads H.264 and H.265, and writes H.264"


def _cache() -> str:
    from detectors.cache import cache_folder

    folder, remedy = cache_folder(), "Set SCENEWATCH_CACHE to a writable folder with 1 GB free."
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise DetectorError(f"Cannot write {folder}: {error.strerror}. {remedy}") from None
    if (free := shutil.disk_usage(folder).free) < _LEAST_FREE_BYTES:
        raise DetectorError(f"{folder} has {free / 1e6:.0f} MB free. {remedy}")
    return f"{folder}, {free / 1e9:.0f} GB free"


def _runtime() -> str:
    from detectors.cores import usable_cores
    from detectors.loading import choose_runtime

    runtime, device = choose_runtime("auto", "auto")
    if runtime == "torch":
        import torch

        return f"torch in f16 on {torch.cuda.get_device_name(device)}"
    from detectors.runtimes.openvino_runtime import usual_precisions

    *faster, floats = usual_precisions()
    precision = f"int8 for YOLO and site models that pass its check, otherwise {floats}" if faster else floats
    gpu = "" if not shutil.which("nvidia-smi") else " An NVIDIA driver is here, but torch finds no GPU."
    return f"OpenVINO on {usable_cores()} CPU cores, in {precision}.{gpu}"


def _default_model() -> str:
    from detectors.cache import cache_folder
    from pipeline.analysis.models import DEFAULT_MODEL

    if (cache_folder() / f"weights/{DEFAULT_MODEL}.pt").exists():
        return f"{DEFAULT_MODEL} is in the cache"
    return (
        f"{DEFAULT_MODEL} is fetched by the first run, or now by: scenewatch doctor --model {DEFAULT_MODEL}"
    )


def _model(name: str) -> str:
    import numpy as np

    from detectors.loading import load_detector

    detector = load_detector(name, allow_int8=True)
    width, height = detector.info.picture_size(1280, 720)
    frames = [np.zeros((height, width, 3), np.uint8)]
    detector.detect(frames)
    started = time.perf_counter()
    detector.detect(frames)
    taken_ms = (time.perf_counter() - started) * 1000
    return f"{name} runs as {detector.runtime}, in {taken_ms:.0f} ms a frame"
