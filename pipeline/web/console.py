"""What the console shows: a results folder, and the run that is filling it, if there is one."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipeline.config.checks import check_road
from pipeline.config.classes import with_model_classes
from pipeline.config.document import Document
from pipeline.config.rule_file import RuleFile
from pipeline.config.settings import SourceSettings
from pipeline.engine.reload import Reloader, check_layout, with_rules
from pipeline.results.record import SourceRecord
from pipeline.web.stored import StoredRecords
from sinks.history import History
from sinks.result import FrameResult
from sinks.store import Store
from sinks.store.browse import kinds

if TYPE_CHECKING:
    from pipeline.engine.run import Run
    from pipeline.streams.camera_stream import CameraStream


class UnknownSourceError(LookupError):
    pass


class Console:
    """Of finished results, or of those that another process is writing."""

    live = False

    def __init__(self, folder: Path, config: Path | None = None) -> None:
        self.folder = folder
        self.saving: Any = threading.RLock()
        self._config = config
        self._stored = StoredRecords(folder)

    def store(self) -> Store:
        return Store(self.folder)

    @property
    def cameras(self) -> Mapping[str, CameraStream]:
        return {}

    @property
    def problem(self) -> str | None:
        return None

    def records(self) -> Mapping[str, SourceRecord]:
        return self._stored.records()

    def record(self, name: str) -> SourceRecord:
        if (record := self.records().get(name)) is None:
            raise UnknownSourceError(f"There is no source {name!r}. /api/sources lists them.")
        return record

    def history(self, name: str) -> History:
        return History(self.folder, self.record(name).name)

    def will_process(self, record: SourceRecord) -> bool:
        return self._stored.are_growing

    def is_processing(self, record: SourceRecord) -> bool:
        return bool(record.frames)

    def latest(self, name: str) -> FrameResult | None:
        """Of a file that is being processed."""
        return None

    def settings(self, name: str) -> SourceSettings | None:
        """As the source is run, or was."""
        about = self.history(name).about()
        return SourceSettings.model_validate(about["settings"]) if about else None

    def classes(self, name: str) -> list[str]:
        if (settings := self.settings(name)) and settings.classes:
            return settings.classes
        with self.store() as store:
            return sorted({kind.label for kind in kinds(store) if kind.label})

    @cached_property
    def rule_file(self) -> RuleFile:
        abouts = filter(None, (History(self.folder, name).about() for name in self.records()))
        distinct = {(each["settings"]["input"], each["settings"].get("name")): each for each in abouts}
        sources = [SourceSettings.model_validate(each["settings"]) for each in distinct.values()]
        given = [{"input": source.input, "name": source.name} for source in sources]
        return RuleFile.of(self._config, self.folder, {"sources": given}, seed=sources)

    def check(self, document: Document, name: str, settings: SourceSettings, size: tuple[int, int]) -> None:
        """Raises unless a run could use the document, which gives these settings to the source."""
        check_layout(name, settings, size)
        if settings.classes:
            check_road(with_model_classes(settings, settings.classes), name)

    def apply(self, document: Document) -> None:
        pass


class LiveConsole(Console):
    live = True

    def __init__(self, run: Run, reloader: Reloader) -> None:
        super().__init__(run.out)
        self.run = run
        self.saving = reloader.lock
        self.rule_file = reloader.file
        self._reloader = reloader

    @property
    def cameras(self) -> Mapping[str, CameraStream]:
        return self.run.cameras

    @property
    def problem(self) -> str | None:
        return self._reloader.problem

    def records(self) -> Mapping[str, SourceRecord]:
        return dict(self.run.records)

    def will_process(self, record: SourceRecord) -> bool:
        return (self.run.watches and not record.camera) or record.name in self.run.jobs

    def is_processing(self, record: SourceRecord) -> bool:
        return record.name in self.run.latest

    def latest(self, name: str) -> FrameResult | None:
        return self.run.latest.get(name)

    def settings(self, name: str) -> SourceSettings | None:
        if camera := self.cameras.get(name):
            return camera.settings
        return job.settings if (job := self.run.jobs.get(name)) else super().settings(name)

    def classes(self, name: str) -> list[str]:
        if (job := self.run.jobs.get(name)) is None:
            return super().classes(name)
        return job.settings.classes or sorted(set(job.model.class_names) - {"N/A"})

    def check(self, document: Document, name: str, settings: SourceSettings, size: tuple[int, int]) -> None:
        self._reloader.check(document)
        if name not in self.cameras and (job := self.run.jobs.get(name)):
            with_rules(job, settings, size)

    def apply(self, document: Document) -> None:
        self._reloader.apply(document)
