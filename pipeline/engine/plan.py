"""Deciding what a run will do with each source, before anything is started or written."""

import logging
import os
from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath

from pipeline.config.classes import with_model_classes
from pipeline.config.road_checks import check_road
from pipeline.config.section import expand
from pipeline.config.settings import Settings, SourceSettings
from pipeline.engine import fingerprint
from pipeline.engine.fingerprint import Fingerprint
from pipeline.engine.models import Model, Models
from pipeline.engine.names import Names, safe, telling_apart
from pipeline.engine.record import SourceRecord
from pipeline.errors import UsageError
from pipeline.sources.address import Address, is_camera
from pipeline.sources.inputs import File, find_files, find_objects
from pipeline.sources.object_store import StoredObject, is_stored
from pipeline.sources.skipped import Skipped

log = logging.getLogger(__name__)

MOST_FILES = 250_000


@dataclass(frozen=True, slots=True)
class Input:
    location: File | Address
    settings: SourceSettings
    key: str = field(init=False)
    """What makes it the same source in a later run."""

    def __post_init__(self) -> None:
        if isinstance(self.location, Address):
            key = f"camera {self.settings.name or self.location.shown}"
        else:
            key = os.path.realpath(self.location) if isinstance(self.location, Path) else self.location.url
        object.__setattr__(self, "key", key)

    @property
    def shown(self) -> str:
        return self.location.shown if isinstance(self.location, Address) else str(self.location)

    @property
    def name(self) -> str:
        """Safe in a file name, but not yet unique."""
        location = self.location
        usual = location.default_name if isinstance(location, Address) else _path(location).stem
        return safe(self.settings.name or usual)


@dataclass(frozen=True, slots=True)
class Job:
    location: File | Address
    """A stream is given a copy of a stored object, and so always a path."""
    settings: SourceSettings
    model: Model
    record: SourceRecord
    """Where an earlier run left this source, if one did."""
    checkpoint: bytes | None = None
    segments: tuple[Path, ...] = ()
    """A joined source's files, in order. Its `location` is the first."""
    growing: bool = False
    """Whether more segments may come, so that tracks stay open at the end."""


class ContentChangedError(UsageError):
    """A file is not the one whose results are stored."""


def find_inputs(settings: Settings, skipped: Skipped | None = None) -> list[Input]:
    if not settings.sources:
        raise UsageError("No source was given. Name a video, an image, a folder or a camera's URL.")
    settings.camera_tls.check()
    inputs: dict[str, Input] = {}
    for source in settings.sources:
        locations = _locations(source, settings, skipped or Skipped())
        if len(locations) > 1 and (source.name or source.start):
            raise UsageError(
                f"{source.input} is several files, which cannot share a name or start. List them one by one."
            )
        if len(inputs) + len(locations) > MOST_FILES:
            raise UsageError(f"A run takes up to {MOST_FILES:,} files. Give each part of them its own --out.")
        for location in locations:
            found = Input(location, source)
            if inputs.setdefault(found.key, found) != found and (
                isinstance(location, Address) or source.name
            ):
                raise UsageError(
                    f"{source.name or found.key} is listed twice. Remove one, or give each its own name."
                )
    return list(inputs.values())


def _locations(source: SourceSettings, settings: Settings, skipped: Skipped) -> Sequence[File | Address]:
    text = expand(source.input)
    if is_stored(text):
        return find_objects(text, settings.storage_options, skipped, required=not settings.watch)
    if is_camera(source.input):
        return [Address.parse(source.input)]
    return find_files(text, settings.out, skipped, required=not settings.watch)


def checked(source: SourceSettings, model: Model, name: str) -> SourceSettings:
    """The settings as the analysis takes them, once they are known to suit the model."""
    source = with_model_classes(source, model.class_names)
    check_road(source, name)
    return source


class Planner:
    """Turns inputs into jobs: at the start, and again whenever a watched folder has more."""

    def __init__(
        self, settings: Settings, models: Models, earlier: Sequence[SourceRecord], out: Path | None
    ) -> None:
        self._settings = settings
        self._models = models
        self._out = out
        self._records = {record.key: record for record in earlier}
        self._names = Names(out, (record.name for record in earlier))
        self._checked: dict[int, tuple[SourceSettings, Model, Fingerprint]] = {}
        self._said: set[str] = set()

    def check(self, source: SourceSettings, name: str) -> tuple[SourceSettings, Model, Fingerprint]:
        if id(source) not in self._checked:  # A folder's files share their settings.
            model = self._models.get(source.model)
            settings = checked(source, model, name)
            self._checked[id(source)] = (
                settings,
                model,
                fingerprint.of_settings(settings, self._settings, model),
            )
        return self._checked[id(source)]

    def name(self, inputs: Sequence[Input], only: Container[str] | None = None) -> None:
        """Give a record to each input that has none, or to those whose keys are in `only`."""
        self._recognise_moved(inputs)
        files = [found for found in inputs if not isinstance(found.location, Address)]
        paths = [_path(found.location) for found in files if not isinstance(found.location, Address)]
        usual = {found.key: name for found, name in zip(files, telling_apart(paths), strict=True)}
        # Names that users chose are given first.
        for found in sorted(inputs, key=lambda found: found.settings.name is None):
            if found.key not in self._records and (only is None or found.key in only):
                chosen = found.settings.name
                name = (
                    self._names.claim(chosen)
                    if chosen
                    else self._names.give(usual.get(found.key) or found.name)
                )
                self._records[found.key] = SourceRecord(name, found.shown, found.key)

    def job(self, found: Input) -> Job:
        """For an input that has been named."""
        settings, model, wanted = self.check(found.settings, found.name)
        record, every_frame = self._records[found.key], self._settings.every_frame
        if isinstance(found.location, Address):
            record = replace(record, input=found.location.shown, every_frame=every_frame)
        elif record.frames:
            record = self._continued(record, found.location, wanted, model)
        else:
            record = replace(record, fingerprint=wanted, every_frame=every_frame)
        record = self._records[found.key] = replace(record, model=model.name)
        return Job(found.location, settings, model, record)

    def remember(self, record: SourceRecord) -> None:
        """How this run left a source, which may yet grow."""
        self._records[record.key] = record

    def warn_of_mixing(self, inputs: Sequence[Input]) -> None:
        """Earlier files that this run does not list stay in the results, however they were made."""
        listed = {found.key for found in inputs}
        used = [wanted for *_, wanted in self._checked.values()]
        for record in self._records.values():
            if record.frames and record.fingerprint and record.key not in listed:
                found = [fingerprint.differences(record.fingerprint, wanted) for wanted in used]
                if found and all(found):
                    log.warning(
                        "%s also holds results made with other settings, as for %s (%s). "
                        "Give a new --out to keep them apart.",
                        self._out, record.input, _phrases(min(found, key=len)),
                    )  # fmt: skip
                    return

    def _continued(self, record: SourceRecord, file: File, wanted: Fingerprint, model: Model) -> SourceRecord:
        if changed := fingerprint.differences(record.fingerprint, wanted):
            if record.fingerprint["model"] != wanted["model"]:
                named = "other weights" if record.model == model.name else model.name
                changed["model"][0] = f"model was {record.model}, now {named}"
            replay = " To try new lines or zones on the stored tracks, use `scenewatch replay`."
            raise UsageError(
                f"{self._out} holds results for {record.input}, but its {' and '.join(changed)} changed "
                f"since ({_phrases(changed)}). Give a new --out, or go back to the earlier settings."
                + replay
                * (list(changed) == ["rules"])
            )
        if record.every_frame != self._settings.every_frame and "every_frame" not in self._said:
            self._said.add("every_frame")
            log.warning(
                "Files that were begun %s --every-frame, such as %s, stay so. Give a new --out to redo them.",
                "with" if record.every_frame else "without", record.input,
            )  # fmt: skip
        before, stamp = record.fingerprint.get("content"), fingerprint.stamp(file)
        if stamp == record.fingerprint.get("stamp") or (now := fingerprint.content(file)) is None:
            return record
        if before and now != before:
            if not (self._settings.watch and fingerprint.has_only_grown(file, before)):
                raise ContentChangedError(
                    f"{self._out} holds results for {record.input}, but its content changed since. "
                    "Put the earlier file back, rename this one to add it, or give a new --out."
                )
            # The recorder had only paused. Tracks that ended there stay ended.
            stops = (*record.stops, record.frames) if record.complete else record.stops
            record = replace(record, status="interrupted", error=None, complete=False, stops=stops)
        return replace(record, fingerprint=record.fingerprint | {"content": now, "stamp": stamp})

    def _recognise_moved(self, inputs: Sequence[Input]) -> None:
        """A file that was moved, or whose disk is mounted elsewhere, must not be counted twice."""
        listed = {found.key for found in inputs}
        unlisted: defaultdict[str, list[SourceRecord]] = defaultdict(list)
        for key, record in self._records.items():
            if key not in listed and record.frames and "content" in record.fingerprint:
                unlisted[record.fingerprint["content"]].append(record)
        sizes = {int(content.split()[0]) for content in unlisted}
        for found in inputs if unlisted else ():
            file = found.location
            if (
                found.key in self._records
                or isinstance(file, Address)
                or fingerprint.size_of(file) not in sizes
            ):
                continue
            same = unlisted[fingerprint.content(file) or ""]
            if gone := next((record for record in same if not os.path.exists(record.key)), None):  # noqa: PTH110
                same.remove(gone)
                self._records[found.key] = replace(
                    self._records.pop(gone.key), input=found.shown, key=found.key
                )


def _path(file: File) -> PurePath:
    return file.path if isinstance(file, StoredObject) else file


def _phrases(changed: dict[str, list[str]]) -> str:
    return "; ".join(phrase for phrases in changed.values() for phrase in phrases)
