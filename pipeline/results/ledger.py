"""A run's shared outputs: the store first, then `events.jsonl` and the destinations, which follow it."""

import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from pipeline.config.delivery import DeliverySettings
from pipeline.results.batch import Batch
from pipeline.results.destinations import Route, register
from pipeline.results.record import SourceRecord
from sinks.delivery.dispatch import Dispatch
from sinks.errors import writing
from sinks.store import Store
from sinks.store.retention import expire
from sinks.text.event_log import EventLog
from sinks.text.site_csv import SiteCsv
from sinks.text.traffic_csv import TrafficCsv

_RECORDS_EVERY_S = 2.0
_EXPIRE_EVERY_S = 60.0
_RESERVE_BYTES = 500_000


class Ledger:
    def __init__(
        self,
        out: Path,
        records: Mapping[str, SourceRecord],
        settings: DeliverySettings,
        routes: dict[str, Route],
        rotate: bool,
    ) -> None:
        self.records = dict(records)
        """Each source's record, as last committed."""
        self._unsaved: dict[str, SourceRecord] = {}
        self._saved_at = self._expire_at = time.monotonic()
        self._retention_days = settings.retention_days
        self._broken: BaseException | None = None
        self._reserve = out / ".reserve"
        with ExitStack() as resources:
            self._store = resources.enter_context(Store(out, create=True))
            self._store.commit([], {name: record.to_data() for name, record in records.items()})
            rotate_bytes = max(1, round(settings.rotate_mb * 1e6)) if rotate else None
            self._log = EventLog(self._store, rotate_bytes, daily=rotate and bool(settings.retention_days))
            resources.callback(self._log.close)
            self._traffic = TrafficCsv(self._store)
            self._site = SiteCsv(self._store)
            resources.callback(self._site.close)
            resources.callback(self.release_reserve)
            with writing(out):
                self._reserve.write_bytes(bytes(_RESERVE_BYTES))
            self.dispatch = Dispatch(self._store, register(self._store, routes))
            self._resources = resources.pop_all()

    def commit(self, batches: Sequence[Batch]) -> None:
        if self._broken:
            raise self._broken
        now = time.monotonic()
        events = [event for batch in batches for result in batch.results for event in result.events]
        self._unsaved |= {batch.record.name: batch.record for batch in batches}
        checkpoints = {b.record.name: b.checkpoint for b in batches if b.checkpoint is not None}
        segments = [segment for batch in batches for segment in batch.segments]
        overdue = self._unsaved and now - self._saved_at > _RECORDS_EVERY_S
        try:
            if events or checkpoints or segments or overdue or any(batch.last for batch in batches):
                records = {name: record.to_data() for name, record in self._unsaved.items()}
                self._store.commit(events, records, checkpoints, segments)
                self.records |= self._unsaved
                self._unsaved, self._saved_at = {}, now
            if events:
                self.dispatch.notify()
                self._log.catch_up()
            if any(event.type == "traffic" for event in events):
                self._traffic.catch_up()
            self._site.follow(events)
            if self._retention_days and now >= self._expire_at:
                more = expire(self._store, time.time() - self._retention_days * 86_400)
                self._log.drop_expired()
                self._expire_at = now if more else now + _EXPIRE_EVERY_S
        except BaseException as error:
            # Later batches must not be stored either, or the events between would be missing for good.
            self._broken = error
            raise

    def release_reserve(self) -> None:
        """Free the space kept so that a full disk still takes the summary and the acknowledgements."""
        with suppress(OSError):
            self._reserve.unlink()

    def close(self) -> None:
        self._resources.close()
