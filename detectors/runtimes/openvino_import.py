"""Importing OpenVINO, which otherwise reports each import and conversion to its makers."""

import functools
import importlib
import os
import threading
from typing import Any

_making_core = threading.Lock()


def import_openvino() -> Any:
    os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
    return importlib.import_module("openvino")


def openvino_core() -> Any:
    """The process's only one, kept for good.

    A core gives its thread a signal stack, and frees it when it ends. If that happens on another thread, or
    out of order, the process's next signal crashes it.
    """
    with _making_core:
        return _core()


@functools.cache
def _core() -> Any:
    return import_openvino().Core()
