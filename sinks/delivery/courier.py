"""A thread that carries one destination's events from the store, and holds only those in flight."""

import json
import logging
import threading
import time
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from sinks.delivery.destination import Destination, ForgottenError, RefusedError, UnavailableError
from sinks.errors import OutputError
from sinks.store import Store, StoredEvent
from sinks.store.outbox import Outbox

log = logging.getLogger(__name__)

_FIRST_WINDOW = 32
_MOST_BYTES = 500_000
_SLOW_S = 1.0
_FIRST_PAUSE_S = 0.2
_LONGEST_PAUSE_S = 5.0
_HURRIED_PAUSE_S = 0.5
_REST_FACTOR = 3
"""Beside analysis, a backlog rests for this many times the processor time that it took."""
_REMIND_EVERY_S = 300.0


class Courier:
    def __init__(
        self, folder: Path, name: str, destination: Destination, retry_refused: bool = False
    ) -> None:
        self.name = name
        self.title = destination.title
        self.delivered = self.set_aside = 0
        self.progress_at = 0.0
        self.problem: str | None = None
        self._folder = folder
        self._destination = destination
        self._retried_to = 0 if retry_refused else None
        self._window = min(_FIRST_WINDOW, destination.most_events)
        """Events a call. It grows while answers are quick, and is 1 after a failure, to find the culprit."""
        self._pause_s = _FIRST_PAUSE_S
        self._warned_at: dict[str, float] = {}
        self._news = threading.Event()
        self._finishing = threading.Event()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._work, name=f"deliver-{name}", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def notify(self) -> None:
        """Events were committed."""
        self._news.set()

    def finish(self) -> None:
        """No more events will come: send the rest at full speed, then end."""
        self.progress_at = time.monotonic()
        self._finishing.set()
        self._news.set()

    def wait(self, seconds: float) -> bool:
        """Whether it has ended."""
        self._thread.join(seconds)
        return not self._thread.is_alive()

    def close(self) -> None:
        """Leave what is in flight. It stays in the outbox."""
        self._closed.set()
        self.finish()
        self._destination.close()

    def _work(self) -> None:
        while not self._closed.is_set():
            try:
                with Store(self._folder, durable=False) as store:  # A lost mark only means a repeat.
                    self._carry(store)
                break
            except UnavailableError as error:
                self._back_off(str(error), error.retry_after_s)
            except OutputError as error:
                self._back_off(str(error).rstrip("."))
            except Exception as error:  # Delivery outlives a library's bug. Its text may hold a secret.
                self._destination.close()
                self._back_off(f"an unexpected {type(error).__name__}")
        self._destination.close()

    def _carry(self, store: Store) -> None:
        outbox = Outbox(store, self.name)
        while self._retried_to is not None and (events := outbox.refused(self._retried_to, 1)):
            if self._send(outbox, events):
                outbox.release(events[0].position)
            self._retried_to = events[0].position
        self._retried_to = None
        while not self._closed.is_set():
            self._news.clear()
            finishing, last, cpu_s = self._finishing.is_set(), store.last_position(), time.thread_time()
            if events := outbox.waiting(self._window):
                self._send(outbox, _within_bytes(events))
                if len(events) > _FIRST_WINDOW:
                    self._finishing.wait(_REST_FACTOR * (time.thread_time() - cpu_s))
                continue
            outbox.advance(last)  # Past the types that it does not take.
            if finishing:
                return
            self._news.wait()

    def _send(self, outbox: Outbox, events: Sequence[StoredEvent]) -> bool:
        """Whether they were accepted."""
        started, refusal = time.monotonic(), None
        try:
            self._destination.send(events)
        except ForgottenError as error:
            outbox.go_back(error.position)
            self._warn("loss", f"{self.title} lost events that it had acknowledged. They are sent again.")
            return False
        except RefusedError as error:
            self._window, refusal = 1, str(error)
            if len(events) > 1:
                return False
        if self._closed.is_set():  # The folder may be another process's by now.
            raise UnavailableError("stopped")
        outbox.advance(events[-1].position, refusal)
        self.progress_at, self._pause_s = time.monotonic(), _FIRST_PAUSE_S
        if self.problem:
            self.problem = None
            if self._warned_at.pop("outage", None):
                log.info("Delivery to %s has resumed.", self.title)
        if refusal:
            self.set_aside += 1
            event_id = json.loads(events[0].body)["id"]
            self._warn("refusal", f"Event {event_id} is set aside, as {self.title} refused it: {refusal}.")
            return False
        self.delivered += len(events)
        if self.progress_at - started > _SLOW_S:
            self._window = max(1, len(events) // 2)
        elif len(events) == self._window:
            self._window = min(2 * self._window, self._destination.most_events)
        return True

    def _back_off(self, problem: str, asked_s: float = 0.0) -> None:
        if self._closed.is_set():
            return
        self.problem, self._window = problem, 1
        self._warn("outage", f"Cannot deliver to {self.title}: {problem}. Events wait in the store.")
        if asked_s or self._finishing.is_set():
            self._closed.wait(asked_s or _HURRIED_PAUSE_S)
        else:
            self._finishing.wait(self._pause_s)
        self._pause_s = min(2 * self._pause_s, _LONGEST_PAUSE_S)

    def _warn(self, subject: str, message: str) -> None:
        now = time.monotonic()
        if subject not in self._warned_at or now - self._warned_at[subject] > _REMIND_EVERY_S:
            self._warned_at[subject] = now
            log.warning("%s", message)


def _within_bytes(events: Sequence[StoredEvent]) -> Sequence[StoredEvent]:
    sizes = accumulate(len(event.body) + len(event.source) for event in events)
    return events[: max(1, sum(size <= _MOST_BYTES for size in sizes))]
