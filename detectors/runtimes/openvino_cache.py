"""Converted models, made once and kept in the cache.

Converting needs torch, which is slow to import and never gives its memory back, so it happens in a
child process: this module, run as a script.
"""

import json
import logging
import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path

from detectors.cache import cached
from detectors.errors import DetectorError
from detectors.network import ModelInfo
from detectors.runtimes.openvino_import import import_openvino
from detectors.weights import Weights, find_weights

log = logging.getLogger(__name__)

_REVISION = 3  # Raise this when the same weights would convert to a different graph.
_ANY_SIZE = "any-size"
_INT8 = "int8"
_REFUSED = 3


class ConvertedModel:
    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._prefix = (
            f"openvino/{import_openvino().get_version().split('-')[0]}-r{_REVISION}/{weights.digest}"
        )
        stored = ModelInfo(**json.loads((self._entry(_ANY_SIZE) / "info.json").read_text(encoding="utf-8")))
        self.info = replace(stored, class_names=tuple(stored.class_names))

    def graph(self, width: int, height: int) -> Path:
        """The .xml file of a graph that takes this input size."""
        return self._entry(_ANY_SIZE if self.info.resizable else f"{width}x{height}") / "model.xml"

    def int8_graph(self) -> Path | None:
        """The 8-bit graph, for any input size, if the model has one that passed its check."""
        if not self.info.int8:
            return None
        path = self._entry(_INT8) / "model.xml"
        return path if path.exists() else None

    def keep(self, name: str, make: Callable[[Path], object]) -> Path:
        """A cache entry that belongs to this model."""
        return cached(f"{self._prefix}/{name}", make)

    def _entry(self, size: str) -> Path:
        return self.keep(size, lambda folder: self._convert_in_child(size, folder))

    def _convert_in_child(self, size: str, folder: Path) -> None:
        log.info(
            "%s for this CPU. This happens once.",
            "Tuning the model" if size == _INT8 else "Converting the model",
        )
        # The child imports from where we do, and not from the working directory.
        variables = os.environ | {
            "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
            "PYTHONIOENCODING": "utf-8",
        }
        command = [sys.executable, "-P", "-m", __name__, str(self._weights.path), size, str(folder)]
        child = subprocess.run(
            command,
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if child.returncode:
            cause = (child.stderr.strip().splitlines() or [f"exit status {child.returncode}"])[-1]
            if child.returncode != _REFUSED:
                cause = f"Cannot convert {self._weights.path} for OpenVINO ({cause}). Try --runtime torch."
            raise DetectorError(cause)


def _convert(model: str, size: str, folder: Path) -> None:
    from detectors.loading import load_network
    from detectors.runtimes.openvino_convert import convert

    network = load_network(model)
    folder.mkdir()
    if size == _ANY_SIZE:
        (folder / "info.json").write_text(json.dumps(asdict(network.info)), encoding="utf-8")
        if not network.info.resizable:
            return
        graph = convert(network, None)
    else:
        width, height = map(int, size.split("x"))
        graph = convert(network, (width, height))
    import_openvino().save_model(graph, folder / "model.xml", compress_to_fp16=False)


def _quantise(model: str, _: str, folder: Path) -> None:
    from detectors.runtimes.int8 import quantised

    converted = ConvertedModel(find_weights(model))
    folder.mkdir()
    if (graph := quantised(converted.graph(0, 0), converted.info)) is not None:
        import_openvino().save_model(graph, folder / "model.xml", compress_to_fp16=False)


if __name__ == "__main__":
    try:
        (_quantise if sys.argv[2] == _INT8 else _convert)(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
    except DetectorError as error:
        print(error, file=sys.stderr)
        sys.exit(_REFUSED)
