"""Taking up files as a recorder finishes them. Folders are polled: shares and buckets send no notices."""

import logging
import time
from collections.abc import Collection, Sequence
from contextlib import suppress

import psutil

from pipeline.config.settings import Settings
from pipeline.engine.fingerprint import stamp
from pipeline.engine.plan import ContentChangedError, Input, Job, Planner, find_inputs
from pipeline.engine.record import SourceRecord
from pipeline.errors import UsageError
from pipeline.sources.address import Address

log = logging.getLogger(__name__)

_SCANNING_SHARE = 0.05
"""Of one core. A large folder is searched less often."""


class Watcher:
    def __init__(self, settings: Settings, planner: Planner) -> None:
        self.jobs: dict[str, Job] = {}
        """Each that was taken up, by its name."""
        self.refused = False
        self.pause_s = 0.0
        self.remember = planner.remember
        self._settings = settings
        self._planner = planner
        self._handled: dict[str, str] = {}
        self._settling: dict[str, tuple[str, float]] = {}
        self._trouble: str | None = None

    def finished_files(self, busy: Collection[str]) -> list[Job]:
        """Those that are new or have grown, and that nothing writes to. `busy` names those in progress."""
        began_at = time.monotonic()
        inputs = self._search()
        jobs = [] if inputs is None else self._jobs(self._settled(inputs, busy), inputs)
        self.pause_s = max(
            min(1.0, self._settings.settle_s / 2), (time.monotonic() - began_at) / _SCANNING_SHARE
        )
        return jobs

    def _search(self) -> list[Input] | None:
        try:
            inputs, self._trouble = find_inputs(self._settings), None
        except UsageError as error:
            if self._trouble != str(error):
                log.error("%s Still watching.", error)
            self._trouble = str(error)
            return None
        return inputs

    def _settled(self, inputs: Sequence[Input], busy: Collection[str]) -> list[Input]:
        stamps = {
            found.key: stamp(found.location) for found in inputs if not isinstance(found.location, Address)
        }
        now, earlier = time.monotonic(), self._settling
        self._handled = {key: seen for key, seen in self._handled.items() if stamps.get(key) == seen}
        self._settling = {
            key: earlier[key] if key in earlier and earlier[key][0] == seen else (seen, now)
            for key, seen in stamps.items()
            if seen and not seen.startswith("0 ") and key not in self._handled
        }
        still = {key for key, (_, since) in self._settling.items() if now - since >= self._settings.settle_s}
        still -= {self.jobs[name].record.key for name in busy}
        if still:
            for key in still & _being_written():
                still.remove(key)
                del self._settling[key]
        self._handled |= {key: stamps[key] for key in still}
        return [found for found in inputs if found.key in still]

    def _jobs(self, settled: Sequence[Input], inputs: Sequence[Input]) -> list[Job]:
        jobs = []
        if settled:
            self._planner.name(inputs, only={found.key for found in settled})
        for found in settled:
            try:
                jobs.append(self._planner.job(found))
            except UsageError as error:
                self.refused = True
                log.error("%s", error)
        self.jobs = self.jobs | {job.record.name: job for job in jobs}
        return jobs


def check_watched(inputs: Sequence[Input], planner: Planner, earlier: Sequence[SourceRecord]) -> None:
    """Refuse at the start what could never work. A changed file only fails alone, once it has settled."""
    known = {record.key for record in earlier}
    for found in inputs:
        if not isinstance(found.location, Address) and not stamp(found.location):
            raise UsageError(f"{found.shown} does not exist, so it cannot be watched. Check the path.")
        if found.key in known:
            with suppress(ContentChangedError):
                planner.job(found)


def _being_written() -> set[str]:
    """The files that this machine's processes have open for writing, as far as the system tells."""
    paths: set[str] = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            paths.update(file.path for file in process.open_files() if getattr(file, "mode", "w") != "r")
    return paths
