"""Running a slow sink beside the analysis."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from copy import copy

from sinks.result import FrameResult, Sink


class InBackground:
    """Passes results to `sink` on its own thread, and raises that sink's errors here."""

    def __init__(self, sink: Sink, depth: int = 4) -> None:
        self._sink = sink
        self._depth = depth
        self._thread = ThreadPoolExecutor(1, thread_name_prefix=type(sink).__name__)
        self._writes: deque[Future[None]] = deque()

    def write(self, result: FrameResult) -> None:
        if len(self._writes) >= self._depth:
            self._writes.popleft().result()
        self._writes.append(self._thread.submit(self._sink.write, copy(result)))

    def wait(self) -> None:
        """Until the sink has had every result."""
        while self._writes:
            self._writes.popleft().result()

    def close(self) -> None:
        self._thread.shutdown()
        try:
            self.wait()
        finally:
            self._sink.close()
