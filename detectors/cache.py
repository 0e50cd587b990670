"""The per-user folder of downloaded and converted models."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from detectors.errors import DetectorError


def cache_folder() -> Path:
    return Path(os.environ.get("SCENEWATCH_CACHE") or user_cache_path("scenewatch"))


def cached(name: str, make: Callable[[Path], object]) -> Path:
    """The entry `name`. `make` writes it once, however many runs ask, and it appears whole or not at all."""
    path = cache_folder() / name
    if path.exists():
        return path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"):
            if not path.exists():
                with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial-") as scratch:
                    partial = Path(scratch) / path.name
                    make(partial)
                    partial.rename(path)
    except OSError as error:
        raise DetectorError(
            f"Cannot write the model cache {path.parent}: {error.strerror}. "
            "Set SCENEWATCH_CACHE to a writable folder with free space."
        ) from error
    return path
