"""What a courier needs from a place that takes events."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from sinks.store import StoredEvent


class UnavailableError(Exception):
    """The destination takes nothing now, but may later. The message is the cause and the remedy."""

    def __init__(self, message: str, retry_after_s: float = 0.0) -> None:
        super().__init__(message)
        self.retry_after_s = retry_after_s


class ForgottenError(Exception):
    """The destination has lost events that it acknowledged, none of them before `position`."""

    def __init__(self, position: int) -> None:
        self.position = position


class RefusedError(Exception):
    """The destination works, but will never take one of these events."""


class Destination(Protocol):
    title: str
    """Says where events go, with no secret in it."""
    most_events: int
    """For one call of `send`."""

    def send(self, events: Sequence[StoredEvent]) -> None:
        """Return once all are acknowledged, or raise one of the errors above."""

    def close(self) -> None:
        """Called from another thread than `send`, and does not wait for it."""


def quoted(text: object, secrets: Iterable[str | None]) -> str:
    """Text from a library or a server, made fit for a log line."""
    line = str(text)
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        line = line.replace(secret, "***")
    return "".join(letter if letter.isprintable() else " " for letter in line[:300]).strip(" .")
