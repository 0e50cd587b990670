"""Starting and running quickly, in a process that is Scenewatch's own. A Python caller's is left alone."""

import gc
import importlib
import importlib.util
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


def use_one_blas_thread() -> None:
    """Call before NumPy is imported. Our arrays are too small to share out, and idle BLAS threads spin."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def collect_rarely() -> None:
    """Rows come by the million and form no cycles, so searching them for some only takes time."""
    gc.set_threshold(500_000)


@contextmanager
def importing_the_engine() -> Iterator[None]:
    """Modules never become garbage, and searching them for it slows the start, the run and the exit."""
    gc.disable()
    try:
        _import_only_detections()
        yield
    finally:
        gc.freeze()
        gc.enable()


def _import_only_detections() -> None:
    """The rest of supervision brings in SciPy, a third of the start. It is loaded when it is first used."""
    if "supervision" in sys.modules or not (spec := importlib.util.find_spec("supervision")):
        return
    package = sys.modules["supervision"] = importlib.util.module_from_spec(spec)
    names, loading = vars(package), threading.RLock()
    names["Detections"] = importlib.import_module("supervision.detection.core").Detections
    begun = False

    def load_the_rest(name: str) -> Any:
        nonlocal begun
        with loading:
            if not begun and spec.loader:
                begun = True
                spec.loader.exec_module(package)
        if name not in names:
            raise AttributeError(f"module 'supervision' has no attribute {name!r}")
        return names[name]

    names["__getattr__"] = load_the_rest
