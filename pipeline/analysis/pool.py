"""One detector, shared by every source that uses it."""

import itertools
import queue
import threading
import time
from concurrent.futures import Future
from contextlib import suppress

import numpy as np
import supervision as sv

from detectors.protocol import Detector
from pipeline.analysis.latency import Latency

_CAMERA, _FILE, _STOP = range(3)
_Request = tuple[int, int, np.ndarray, Future[sv.Detections]]


class DetectorPool:
    """Serves requests in turn, cameras before files, batching whatever is waiting."""

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self.batch_size: int = getattr(detector, "batch_size", 1)
        self._requests: queue.PriorityQueue[_Request] = queue.PriorityQueue()
        self._turns = itertools.count()
        self.latency = Latency()
        """Of cameras' requests, with their wait."""
        count = getattr(detector, "concurrency", 1)
        self._threads = [
            threading.Thread(target=self._serve, name="detector", daemon=True) for _ in range(count)
        ]
        for thread in self._threads:
            thread.start()

    def submit(self, image: np.ndarray, live: bool) -> Future[sv.Detections]:
        future: Future[sv.Detections] = Future()
        if live:
            asked_at = time.perf_counter()
            future.add_done_callback(lambda _: self.latency.add(time.perf_counter() - asked_at))
        self._requests.put((_CAMERA if live else _FILE, next(self._turns), image, future))
        return future

    def close(self) -> None:
        self._requests.put((_STOP, 0, np.empty(0), Future()))
        for thread in self._threads:
            thread.join()

    def _serve(self) -> None:
        while True:
            batch = [self._requests.get()]
            with suppress(queue.Empty):
                while len(batch) < self.batch_size:
                    batch.append(self._requests.get_nowait())
            self._detect([request for request in batch if request[0] != _STOP])
            if batch[-1][0] == _STOP:
                self._requests.put(batch[-1])  # For the next thread.
                return

    def _detect(self, batch: list[_Request]) -> None:
        batch = [request for request in batch if request[3].set_running_or_notify_cancel()]
        if not batch:
            return
        try:
            answers = list(zip(batch, self._detector.detect([request[2] for request in batch]), strict=True))
        except Exception as error:  # It is raised in the sources that asked.
            for request in batch:
                request[3].set_exception(error)
        else:
            for request, detections in answers:
                request[3].set_result(detections)
