"""A worker inside the run's own process, which shares its models and whatever a Python user gave it."""

from pipeline.analysis.models import Models
from pipeline.batch.messages import Brief, Message, Orders
from pipeline.batch.worker.worker import Worker


class Threads:
    attempts = 1

    def __init__(self, brief: Brief, models: Models) -> None:
        self.slots = brief.slots
        self._brief = brief
        self._models = models

    def size(self) -> int:
        return 1

    def start(self, number: int) -> "_Direct":
        return _Direct(Worker(self._brief, self._models.get))


class _Direct:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._reply: list[Message] = []

    def send(self, orders: Orders) -> None:
        self._reply = self._worker.exchange(orders)

    def receive(self, timeout_s: float) -> list[Message]:
        return self._reply

    def close(self) -> None:
        self._worker.dismiss()
