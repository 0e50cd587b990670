"""A replay, from a run's results folder to a new one."""

import logging
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from pipeline.errors import UsageError
from pipeline.replay.plan import plan
from pipeline.replay.playback import blank
from pipeline.replay.playing import play
from pipeline.results.folder import usable
from pipeline.results.record import SourceRecord
from sinks.event import Event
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
            self._fill(store)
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

    def _fill(self, store: Store) -> None:
        waiting: list[Event] = []
        unsaved = dict(self._records)
        with closing(play(self._tasks, self._origin, self.out)) as parts:
            for events, record, last in parts:
                waiting += events
                unsaved[record.name] = self._records[record.name] = record
                if last and record.error:
                    level = logging.ERROR if record.status == "failed" else logging.WARNING
                    log.log(level, "%s: %s", record.name, record.error)
                if self._stop.is_set():
                    break
                if len(waiting) >= _A_COMMIT:
                    store.commit(waiting, {name: each.to_data() for name, each in unsaved.items()})
                    waiting, unsaved = [], {}
        store.commit(waiting, {name: each.to_data() for name, each in unsaved.items()})


def _made(folder: Path) -> Path:
    with usable(folder):
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise UsageError(f"{folder} is not empty, and a replay overwrites nothing. Give a new --out.")
    return folder


def _numbered(parent: Path) -> Path:
    taken = [int(path.name) for path in parent.glob("*") if path.name.isdecimal()]
    return _made(parent / str(max(taken, default=0) + 1))
