"""Importing Ultralytics without its usage events, package installs, settings file and patches."""

import importlib
import os
from pathlib import Path
from types import ModuleType
from unittest import mock

from detectors.cache import cached


def import_ultralytics() -> ModuleType:
    import torch
    from PIL import Image

    quiet = {
        "YOLO_OFFLINE": "1",
        "YOLO_AUTOINSTALL": "0",
        "YOLO_VERBOSE": "0",
        "YOLO_CONFIG_DIR": str(cached("ultralytics", Path.mkdir)),
        # A .pt file is a pickle: rebuild only known layer classes from it.
        "ULTRALYTICS_SAFE_LOAD": os.environ.get("ULTRALYTICS_SAFE_LOAD", "1"),
    }
    with (
        mock.patch.dict(os.environ, quiet),
        mock.patch.object(torch, "save", torch.save),
        mock.patch.object(Image, "open", Image.open),
    ):
        importlib.import_module("ultralytics.nn.tasks")  # The package loads its parts lazily.
        return importlib.import_module("ultralytics")
