"""Safetensors files with a JSON header, written so that a kill never leaves half of one.

Reading a header needs no torch.
"""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from safetensors import SafetensorError, safe_open

from detectors.errors import DetectorError

if TYPE_CHECKING:
    from torch import Tensor

HEADER_KEY = "scenewatch"
"""Where a model's header is."""


def write_tensors(path: Path, tensors: Mapping[str, Tensor], key: str, header: Mapping[str, Any]) -> None:
    from safetensors.torch import save_file

    partial = path.with_name(f".{path.name}.partial")
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    try:
        partial.touch()
        mode = partial.stat().st_mode  # safetensors would leave the file readable by its owner alone
        save_file(plain, partial, {key: json.dumps(header)})
        partial.chmod(mode)
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    except (OSError, SafetensorError) as error:
        partial.unlink(missing_ok=True)
        raise DetectorError(f"Cannot write {path}: {error}. Check the free space and permissions.") from None


def read_header(path: Path, key: str) -> dict[str, Any]:
    remedy = "Give the best.safetensors that `scenewatch train` wrote."
    if not path.is_file():
        raise DetectorError(f"{path} is not a file. {remedy}")
    try:
        with safe_open(path, framework="numpy") as file:
            header = json.loads((file.metadata() or {}).get(key, "null"))
    except (OSError, SafetensorError, ValueError, RecursionError) as error:
        raise DetectorError(f"{path} is damaged or not a safetensors file ({error}). {remedy}") from None
    if not isinstance(header, dict):
        raise DetectorError(f"{path} is not a Scenewatch model. {remedy}")
    return header


def read_tensors(path: Path, key: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    from safetensors.torch import load_file

    header = read_header(path, key)
    # Copies, because the loaded tensors map the file, which may be replaced while they are in use.
    return {name: tensor.clone() for name, tensor in load_file(path).items()}, header
