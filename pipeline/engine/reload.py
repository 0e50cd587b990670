"""Giving running cameras the rules that their config now holds. One that is wrong changes nothing."""

import logging
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pipeline.config.document import Document
from pipeline.config.entries import Entries
from pipeline.config.rule_file import RuleFile
from pipeline.config.settings import FEATURES, SHAPE_KINDS, Settings, SourceSettings
from pipeline.engine.run import Run
from pipeline.errors import SourceError, UsageError
from pipeline.planning.planner import Job, checked
from pipeline.rules.layout import lay_out

log = logging.getLogger(__name__)

_RULES = {*SHAPE_KINDS, *FEATURES, "calibration", "timezone"}
"""The keys that can change without a restart."""


class Reloader:
    def __init__(self, run: Run, settings: Settings, config: Path | None, options: Mapping[str, Any]) -> None:
        """`settings` are what the run made of the config and the options."""
        cameras = Entries([camera.job.settings for camera in run.cameras.values()])
        files = [source for source in settings.sources if cameras.find(source) is None]
        self.file = RuleFile.of(config, run.out, options, seed=files)
        self.problem: str | None = None
        """Why the last reload was refused."""
        self.lock = threading.RLock()
        self._run = run
        self._settings = settings

    def take_up_drawings(self) -> None:
        """Cameras that have no config carry on with what was drawn on them in earlier runs."""
        if self.file.own and self._run.cameras and self.file.path.exists():
            self.apply(self.file.read())

    def reload(self) -> None:
        if self.file.own and not self.file.path.exists():
            log.info("There is no config to reload.")
            return
        with self.lock:
            try:
                self.apply(self.file.read())
            except UsageError as error:
                self.problem = str(error)
                log.error("The config was not reloaded, and the old one keeps running. %s", error)

    def check(self, document: Document) -> dict[str, SourceSettings]:
        """Each camera's new settings."""
        sources = self.file.settings(document).sources
        entries = Entries(sources)
        return {
            name: with_rules(camera.job, sources[index], camera.size)
            for name, camera in self._run.cameras.items()
            if (index := entries.find(camera.job.settings)) is not None
        }

    def apply(self, document: Document) -> None:
        with self.lock:
            for name, settings in self.check(document).items():
                self._run.cameras[name].reconfigure(settings)
            self.problem = None
        if self._run.cameras:
            log.info("The cameras now follow the rules in %s.", document.path)
        if len(self._run.cameras) < len(self._settings.sources):
            log.info("Files keep the rules that they began with. `scenewatch replay` applies new ones.")
        if not self.file.own and (keys := _other_changes(self._settings, self.file.settings(document))):
            log.warning("The changes to %s take effect at the next start.", ", ".join(keys))


def with_rules(job: Job, wanted: SourceSettings, size: tuple[int, int] | None) -> SourceSettings:
    """The job's settings with other rules, checked as at the start."""
    name = job.record.name
    settings = checked(
        job.settings.model_copy(update={key: getattr(wanted, key) for key in _RULES}), job.model, name
    )
    if size:
        check_layout(name, settings, size)
    return settings


def check_layout(name: str, settings: SourceSettings, size: tuple[int, int]) -> None:
    try:
        lay_out(name, settings, size)
    except SourceError as error:
        raise UsageError(f"{name}: {error}") from None


def _other_changes(old: Settings, new: Settings) -> list[str]:
    def fixed(settings: Settings) -> dict[str, Any]:
        values = {key: value for key, value in settings if key not in _RULES}
        shared = {key: getattr(settings, key, None) for key in SourceSettings.model_fields}
        values["sources"] = [
            {key: value for key, value in source if key not in _RULES and value != shared[key]}
            for source in settings.sources
        ]
        return values

    before, after = fixed(old), fixed(new)
    return [key for key in before if before[key] != after[key]]
