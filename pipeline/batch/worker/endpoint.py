"""A worker in a process of its own: pickled requests in, pickled replies out.

It is the body of a Ray actor, and run as a script it serves its standard streams. It imports the analysis
late, because libraries size their thread pools as they load.
"""

from __future__ import annotations

import logging
import os
import pickle
import signal
import sys
from functools import partial
from typing import TYPE_CHECKING

from detectors.cores import CORES_VARIABLE
from pipeline.startup import importing_the_engine, use_one_blas_thread

if TYPE_CHECKING:
    from pipeline.analysis.models import Model, Models
    from pipeline.batch.messages import Brief
    from pipeline.batch.worker.worker import Worker


class Endpoint:
    def __init__(self, remote: bool = False) -> None:
        use_one_blas_thread()
        os.environ["OPENCV_FOR_THREADS_NUM"] = "1"  # Each file has a thread of its own.
        with importing_the_engine():
            import pipeline.batch.worker.worker  # noqa: F401

        self._remote = remote
        self._worker: Worker | None = None

    def answer(self, request: bytes) -> bytes:
        """The first request is a brief, and the others are orders."""
        if self._worker is not None:
            return pickle.dumps(self._worker.exchange(pickle.loads(request)))
        self._worker = _briefed(pickle.loads(request), self._remote)
        from pipeline.batch.messages import Remote

        return pickle.dumps([Remote()] * self._remote)


def _briefed(brief: Brief, remote: bool) -> Worker:
    from pipeline.analysis.models import Models
    from pipeline.batch.messages import LogLine
    from pipeline.batch.worker.worker import Worker

    os.environ.update(dict.fromkeys((CORES_VARIABLE, "OMP_NUM_THREADS"), str(brief.cores)))
    models = Models(brief.context.settings, brief.detector, brief.default_model, may_fall_back=False)
    worker = Worker(brief, partial(_model, models, brief), remote)

    class Forwarder(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            worker.note(LogLine(record.name, record.levelno, self.format(record)))

    logging.captureWarnings(True)
    logging.getLogger().handlers = [Forwarder()]
    for package in ("pipeline", "detectors", "trackers", "sinks"):
        logging.getLogger(package).setLevel(brief.log_level)
    return worker


def _model(models: Models, brief: Brief, name: str | None) -> Model:
    from detectors.cache import cached

    if name in brief.weights:
        entry, content = brief.weights[name]
        name = str(cached(f"weights/received/{entry}", lambda path: path.write_bytes(content)))
    return models.get(name)


def _serve() -> None:
    # Signals reach the whole process group. The run decides how its workers stop.
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library or a user's rule prints must not pass for a reply.
    endpoint = Endpoint()
    try:
        while True:
            pickle.dump(endpoint.answer(pickle.load(requests)), replies)
            replies.flush()
    except (EOFError, BrokenPipeError):  # The run is over or was killed, so nothing more may be written.
        os._exit(0)


if __name__ == "__main__":
    _serve()
