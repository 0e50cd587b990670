"""Workers as child processes, reached through their standard streams."""

import pickle
import signal
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import psutil

from pipeline.batch.messages import Message, Orders
from pipeline.batch.transports.protocol import WorkerLostError
from pipeline.batch.transports.spawning import spawn

_LOW_PRIORITY = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10)


class Processes:
    attempts = 2

    def __init__(self, briefs: Sequence[bytes], count: int, slots: int, polite: bool) -> None:
        """Workers take the `briefs` in turn, one for each GPU. `polite` ones leave the CPU to cameras."""
        self.slots = slots
        self._briefs = briefs
        self._count = count
        self._polite = polite

    def size(self) -> int:
        return self._count

    def start(self, number: int) -> "_Child":
        return _Child(self._briefs[number % len(self._briefs)], self._polite)


class _Child:
    def __init__(self, brief: bytes, polite: bool) -> None:
        self._process = spawn()
        if polite:
            with suppress(psutil.Error):
                psutil.Process(self._process.pid).nice(_LOW_PRIORITY)
        self._caller = ThreadPoolExecutor(1, thread_name_prefix="link")  # Pipes have no timeouts.
        self._reply = self._caller.submit(self._call, brief)

    def send(self, orders: Orders) -> None:
        self._reply = self._caller.submit(self._call, pickle.dumps(orders))

    def receive(self, timeout_s: float) -> list[Message] | None:
        return pickle.loads(self._reply.result()) if wait([self._reply], timeout_s).done else None

    def close(self) -> None:
        self._process.kill()
        self._caller.shutdown(wait=False)
        with suppress(subprocess.TimeoutExpired):  # One that waits on a dead disk cannot even be killed.
            self._process.wait(5)
            for pipe in (self._process.stdin, self._process.stdout):
                assert pipe is not None
                with suppress(OSError):
                    pipe.close()

    def _call(self, request: bytes) -> bytes:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests is not None and replies is not None
        try:
            pickle.dump(request, requests)
            requests.flush()
            return pickle.load(replies)
        except (OSError, EOFError, pickle.UnpicklingError):
            status = self._process.wait()
        if status == -getattr(signal, "SIGKILL", 0):
            raise WorkerLostError("killed, as happens when memory runs out")
        raise WorkerLostError(signal.strsignal(-status) if status < 0 else f"exit status {status}")
