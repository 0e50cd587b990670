"""A replay, from a run's results folder to a new one."""

import logging
import os
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from pipeline.errors import SourceError, UsageError
from pipeline.history.about import described
from pipeline.replay.plan import Task, plan
from pipeline.replay.playback import Playback, blank
from pipeline.results.folder import usable
from pipeline.results.record import SourceRecord
from sinks.event import Event
from sinks.history import History
from sinks.report import write_report
from sinks.store import Store
from sinks.text.event_log import EventLog
from sinks.text.site_csv import SiteCsv
from sinks.text.summary import write_summary
from sinks.text.traffic_csv import TrafficCsv

log = logging.getLogger(__name__)

REPLAYS_FOLDER = "replays"
_A_COMMIT = 5000


class Replay:
    """It only reads the run's results, so the run may still be going. Nothing is delivered."""

    def __init__(
        self,
        store: Store,
        config: Path | None,
        options: Mapping[str, Any],
        out: Path | None = None,
        sources: Sequence[str] = (),
    ) -> None:
        self._started_at = time.monotonic()
        self._origin = store
        self._stop = threading.Event()
        records = [
            SourceRecord.from_data(data) for data in store.records() if not sources or data["name"] in sources
        ]
        self._tasks = plan(store.path.parent, records, config, options)
        self._records = {task.record.name: blank(task.record) for task in self._tasks}
        for task in self._tasks:
            self._records[task.record.name].status = "interrupted"
        self.out = _made(out) if out else _numbered(store.path.parent / REPLAYS_FOLDER)

    def stop(self) -> None:
        self._stop.set()

    def run(self) -> dict[str, Any]:
        """Returns the summary."""
        with Store(self.out, create=True) as store:
            waiting: list[Event] = []
            unsaved = dict(self._records)
            for task in self._tasks:
                for events in self._play(task) if not self._stop.is_set() else ():
                    waiting += events
                    unsaved[task.record.name] = self._records[task.record.name]
                    if len(waiting) >= _A_COMMIT:
                        store.commit(waiting, {name: record.to_data() for name, record in unsaved.items()})
                        waiting, unsaved = [], {}
                unsaved[task.record.name] = self._records[task.record.name]
            store.commit(waiting, {name: record.to_data() for name, record in unsaved.items()})
            TrafficCsv(store)
            with closing(EventLog(store)), closing(SiteCsv(store)):
                pass  # Each catches up with the store.
        summary = {
            "model": self._tasks[0].record.model,
            "runtime": "stored tracks",
            "wall_s": round(time.monotonic() - self._started_at, 2),
            "sources": [record.summary() for record in self._records.values()],
            "delivery": {},
            "error": None,
            "replay_of": str(self._origin.path.parent.resolve()),
        }
        write_summary(self.out, summary)
        write_report(self.out)
        return summary

    def _play(self, task: Task) -> Iterator[list[Event]]:
        name, record = task.record.name, self._records[task.record.name]
        try:
            if task.settings is None:
                raise SourceError(task.record.error or "the run stored no tracks for it.")
            playback = Playback(task.record, task.settings, task.history, self._origin)
            self._records[name] = record = playback.record
            about = playback.about | described(task.settings, playback.about["size"], playback.rules.shapes)
            origin = os.path.relpath(task.history.origin.resolve(), self.out.resolve())
            History(self.out, name).describe(about | {"origin": origin})
            for events in playback:
                yield events
                if self._stop.is_set():
                    return
        except SourceError as error:
            record.status, record.error = "failed", str(error)
        if record.error:
            log.log(
                logging.ERROR if record.status == "failed" else logging.WARNING, "%s: %s", name, record.error
            )


def _made(folder: Path) -> Path:
    with usable(folder):
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise UsageError(f"{folder} is not empty, and a replay overwrites nothing. Give a new --out.")
    return folder


def _numbered(parent: Path) -> Path:
    taken = [int(path.name) for path in parent.glob("*") if path.name.isdecimal()]
    return _made(parent / str(max(taken, default=0) + 1))
