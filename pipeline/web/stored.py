"""The sources' records in a results folder that another process may be writing."""

import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from json import loads
from pathlib import Path

from pipeline.results.record import SourceRecord
from sinks.store import STORE_NAME, Store
from sinks.text.summary import SUMMARY_NAME

_KEPT_S = 2.0
_READING_SHARE = 0.05
"""Of the time. A large archive is read less often."""
_SILENT_S = 30.0
"""A run writes its summary every 10 s, and its records more often while it analyses."""


class StoredRecords:
    def __init__(self, folder: Path) -> None:
        self.are_growing = False
        """Whether a run was using the folder at the last reading."""
        self._folder = folder
        self._records: dict[str, SourceRecord] = {}
        self._hashes: dict[str, int] = {}
        self._due_at = float("-inf")
        self._reading = threading.Lock()

    def records(self) -> Mapping[str, SourceRecord]:
        with self._reading:  # A page asks for dozens of stills at once.
            if (began_at := time.monotonic()) >= self._due_at:
                self.are_growing, is_first = self._is_in_use(), not self._records
                self._read()
                rest_s = 0 if is_first else (time.monotonic() - began_at) / _READING_SHARE
                self._due_at = time.monotonic() + max(_KEPT_S, rest_s)
        return self._records

    def _read(self) -> None:
        """Only those that have changed are parsed."""
        with Store(self._folder) as store:
            texts = dict(store.rows("SELECT name, record FROM sources ORDER BY rowid"))
        hashes = {name: hash(text) for name, text in texts.items()}
        changed = [name for name, seen in hashes.items() if self._hashes.get(name) != seen]
        known = self._records | {name: SourceRecord.from_data(loads(texts[name])) for name in changed}
        self._records, self._hashes = {name: known[name] for name in texts}, hashes

    def _is_in_use(self) -> bool:
        """Trying the folder's lock would be surer, but could turn away a run that starts at that moment."""
        if not (self._folder / ".reserve").exists():  # Every stop but a crash removes it.
            return False
        for name in (SUMMARY_NAME, f"{STORE_NAME}-wal"):
            with suppress(OSError):
                status = (self._folder / name).stat()
                if status.st_size and time.time() - status.st_mtime < _SILENT_S:
                    return True
        return False
