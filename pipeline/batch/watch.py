"""Taking up files as a recorder finishes them. Folders are polled: shares and buckets send no notices."""

import logging
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

import psutil

from pipeline.config.address import Address
from pipeline.config.settings import Settings
from pipeline.errors import UsageError
from pipeline.planning.fingerprint import stamp
from pipeline.planning.inputs import Input, find_each, joined
from pipeline.planning.planner import Job, Planner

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
        """Files, and the stamps that they had."""
        self._settling: dict[str, tuple[str, float]] = {}
        self._trouble: str | None = None

    def finished_files(self, busy: Collection[str]) -> list[Job]:
        """Those that are new or have grown, and that nothing writes to. `busy` names those in progress."""
        began_s, jobs = time.thread_time(), []
        try:
            jobs, self._trouble = self._look({self.jobs[name].record.key for name in busy}), None
        except UsageError as error:
            if self._trouble != str(error):
                log.error("%s Still watching.", error)
            self._trouble = str(error)
        self.pause_s = max(
            min(1.0, self._settings.settle_s / 2), (time.thread_time() - began_s) / _SCANNING_SHARE
        )
        self.jobs = self.jobs | {job.record.name: job for job in jobs}
        return jobs

    def _look(self, busy: Collection[str]) -> list[Job]:
        stamps, files = {}, []
        for found in find_each(self._settings):
            seen = "" if isinstance(found.location, Address) else stamp(found.location)
            if seen and not seen.startswith("0 "):  # It exists, and is not empty.
                stamps[found.shown] = seen
                files.append(found)
        if not (still := self._still(files, stamps)):
            return []
        inputs, taken = joined(files), []
        for found in inputs:
            # A joined source goes no further than its first unfinished segment.
            parts = map(str, found.segments or [found.location])
            ready = list(takewhile(lambda part: part in still or part in self._handled, parts))
            if found.key not in busy and not still.isdisjoint(ready):
                taken.append(replace(found, segments=found.segments[: len(ready)]))
                self._handled |= {part: stamps[part] for part in ready}
        self._planner.name(inputs, only={found.key for found in taken})
        jobs = []
        for found in taken:
            try:
                jobs += self._planner.jobs(found, busy)
            except UsageError as error:
                self.refused = True
                log.error("%s", error)
        return jobs

    def _still(self, files: Sequence[Input], stamps: dict[str, str]) -> set[str]:
        now, earlier = time.monotonic(), self._settling
        self._handled = {file: seen for file, seen in self._handled.items() if stamps.get(file) == seen}
        self._settling = {
            file: earlier[file] if file in earlier and earlier[file][0] == seen else (seen, now)
            for file, seen in stamps.items()
            if file not in self._handled
        }
        still = {
            file for file, (_, since) in self._settling.items() if now - since >= self._settings.settle_s
        }
        written = _being_written() if still else set()
        for file in still & {found.shown for found in files if found.key in written}:
            still.remove(file)
            del self._settling[file]
        return still


def check_watched(inputs: Sequence[Input], planner: Planner) -> None:
    """Refuse at the start what could never work. A changed file only fails alone, once it has settled."""
    for found in inputs:
        if not isinstance(found.location, Address) and not stamp(found.location):
            raise UsageError(f"{found.location} does not exist, so it cannot be watched. Check the path.")
        planner.require_same_settings(found)


def _being_written() -> set[str]:
    """The files that this machine's processes have open for writing, as far as the system tells."""
    paths: set[str] = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            paths.update(file.path for file in process.open_files() if getattr(file, "mode", "w") != "r")
    return paths
