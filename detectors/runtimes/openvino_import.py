"""Importing OpenVINO, which otherwise reports each import and conversion to its makers."""

import importlib
import os
from typing import Any


def import_openvino() -> Any:
    os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
    return importlib.import_module("openvino")
