"""A worker: one warm copy of each model, and a thread for each file that it is given."""

import threading
import time
from collections.abc import Callable

from pipeline.analysis.models import Model
from pipeline.batch.messages import Brief, Ended, Message, Orders
from pipeline.batch.worker.file_thread import FileThread

_ANSWER_WITHIN_S = 0.1
_MOST_WAITING = 8
_HANG_WHEN_STOPPING_S = 5.0


class Worker:
    def __init__(self, brief: Brief, load: Callable[[str | None], Model], remote: bool = False) -> None:
        """A `remote` one sends its outputs back, as it cannot reach the results folder."""
        self._brief = brief
        self._load = load
        self._remote = remote
        self._loading = threading.Lock()
        self._files: dict[str, FileThread] = {}
        self._waiting: list[Message] = []
        self._has_news = False
        self._exchanges = 0
        self._changed = threading.Condition()
        self._looked_at = time.monotonic()

    def exchange(self, orders: Orders) -> list[Message]:
        """Start the new tasks, and return what has happened since the last call, within a moment."""
        for task in orders.tasks:
            file = FileThread(task, self._brief, self._model, self._post, self._remote)
            self._files[task.job.record.name] = file
            file.start()
        for file in self._files.values() if orders.stop else ():
            file.stop.set()
        with self._changed:
            self._exchanges += 1
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._has_news, _ANSWER_WITHIN_S)
            messages, self._waiting, self._has_news = self._waiting, [], False
            self._changed.notify_all()
        for message in messages:
            if isinstance(message, Ended):
                self._files.pop(message.name, None)
        return messages + self._stuck(orders.stop)

    def note(self, message: Message) -> None:
        """Pass something on, without waiting for room."""
        with self._changed:
            self._waiting.append(message)

    def dismiss(self) -> None:
        """Let any files that remain end unheard."""
        for file in self._files.values():
            file.abandon()
        with self._changed:
            self._waiting.clear()
            self._changed.notify_all()

    def _post(self, message: Message, sure: bool = False) -> None:
        """If `sure`, wait until the run has it, which its next call but one shows."""
        with self._changed:
            self._changed.wait_for(lambda: len(self._waiting) < _MOST_WAITING)
            self._waiting.append(message)
            if sure or isinstance(message, Ended) or len(self._waiting) >= _MOST_WAITING:
                self._has_news = True
                self._changed.notify_all()
            if sure:
                received_by = self._exchanges + 2
                self._changed.wait_for(lambda: self._exchanges >= received_by)

    def _model(self, name: str | None) -> Model:
        with self._loading:
            model = self._load(name)
            _ = model.pool
        return model

    def _stuck(self, stopping: bool) -> list[Message]:
        # A long gap between looks is a suspended machine or a slow reader, and no file's fault.
        now, hang_s = time.monotonic(), self._brief.context.settings.hang_s
        elapsed_s, self._looked_at = min(now - self._looked_at, 5 * _ANSWER_WITHIN_S), now
        limit_s = min(hang_s, _HANG_WHEN_STOPPING_S) if stopping else hang_s
        stuck = [name for name, file in self._files.items() if file.still_for(elapsed_s) > limit_s]
        for name in stuck:
            self._files.pop(name).abandon()
        return [Ended(name, None if stopping else hang_message(hang_s), stuck=True) for name in stuck]


def hang_message(hang_s: float) -> str:
    return (
        f"the decoder hung: it read nothing for {hang_s:g} s. Export the file again as H.264, "
        "or raise hang_s if its disk is that slow."
    )
