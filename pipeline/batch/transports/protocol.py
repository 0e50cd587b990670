"""What a supervisor asks of the way that it reaches its worker."""

from typing import Protocol

from pipeline.batch.messages import Message, Orders


class WorkerLostError(Exception):
    """The worker is gone. The message says how."""


class Link(Protocol):
    """To one worker, whose first reply comes unasked, and says that it is ready."""

    def send(self, orders: Orders) -> None: ...

    def receive(self, timeout_s: float) -> list[Message] | None:
        """The reply to what was last sent, or None if it has not come yet."""

    def close(self) -> None:
        """End the worker, whatever it is doing."""


class Transport(Protocol):
    slots: int
    """The files that a worker takes at once."""
    attempts: int
    """How many workers a file may lose without getting any further, before it is blamed."""

    def size(self) -> int:
        """How many workers there is room for. A cluster may grow."""

    def start(self, number: int) -> Link: ...
