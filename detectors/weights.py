"""From a model's name or path to weights on this machine, downloading them where needed."""

import hashlib
import http.client
import re
import shutil
import urllib.error
import urllib.request
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from detectors.cache import cached
from detectors.errors import DetectorError, ModelUnavailableError
from detectors.hub import hub_folder
from detectors.paper.catalogue import ARCHITECTURES, shipped_weights, untrained_message

ULTRALYTICS_RELEASE = "https://github.com/ultralytics/assets/releases/download/v8.4.0"
_ULTRALYTICS_NAME = re.compile(r"(yolov?\d+[a-z][a-z0-9-]*)(\.pt)?", re.IGNORECASE)
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_HUB_FILES = ["*.json", "*.safetensors"]
_CHOICES = (
    "Give site, at-ffrcnn, an Ultralytics name (yolo11n), a hub id (owner/name), a .pt or .safetensors file, "
    "or a transformers model's folder."
)


@dataclass(frozen=True)
class Weights:
    family: Literal["ultralytics", "transformers", "paper"]
    path: Path

    @cached_property
    def digest(self) -> str:
        """Identifies the content, wherever it is kept."""
        files = [self.path]
        if self.path.is_dir():
            files = sorted(file for pattern in [*_HUB_FILES, "*.bin"] for file in self.path.glob(pattern))
        digest = hashlib.sha256()
        for file in files:
            with file.open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
        return digest.hexdigest()[:24]


def find_weights(model: str) -> Weights:
    path = Path(model).expanduser()
    suffix = path.suffix.lower()
    if (path / "config.json").is_file():
        return Weights("transformers", path)
    if path.is_file() and suffix in (".pt", ".safetensors"):
        return Weights("ultralytics" if suffix == ".pt" else "paper", path)

    if shipped := shipped_weights(model.lower()):
        return Weights("paper", shipped)
    if model.lower() in ARCHITECTURES:
        raise DetectorError(untrained_message(model.lower()))
    if match := _ULTRALYTICS_NAME.fullmatch(model):
        return Weights("ultralytics", cached(f"weights/{match[1].lower()}.pt", _download_ultralytics))
    if inside := sorted([*path.glob("*.safetensors"), *path.glob("*.pt")]):
        raise DetectorError(f"{model} is a folder. Give the weights in it, such as {inside[0]}.")
    if path.exists():
        raise DetectorError(f"{model} is not a model that Scenewatch can load. {_CHOICES}")
    if _HUB_ID.fullmatch(model) and suffix not in (".pt", ".safetensors"):
        return Weights("transformers", hub_folder(model, [*_HUB_FILES, "preprocessor_config.json"]))
    raise DetectorError(f"No model or file is called {model!r}. {_CHOICES}")


def _download_ultralytics(target: Path) -> None:
    try:
        with urllib.request.urlopen(f"{ULTRALYTICS_RELEASE}/{target.name}", timeout=15) as response:
            with target.open("wb") as file:
                shutil.copyfileobj(response, file)
            if response.length:
                raise http.client.IncompleteRead(b"", response.length)
    except (urllib.error.URLError, http.client.HTTPException, ConnectionError, TimeoutError) as error:
        raise ModelUnavailableError(
            f"Cannot download {target.stem} from Ultralytics ({getattr(error, 'reason', error)}). "
            "Check the name and the network, or give --model the path of a .pt file."
        ) from error
