"""From inputs to jobs, each with its model and with where an earlier run left it."""

import logging
import os
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pipeline.analysis.models import Model, Models
from pipeline.config.address import Address
from pipeline.config.checks import check_road
from pipeline.config.classes import with_model_classes
from pipeline.config.settings import Settings, SourceSettings
from pipeline.planning import fingerprint, joining
from pipeline.planning.changes import Changes
from pipeline.planning.fingerprint import Fingerprint
from pipeline.planning.inputs import Input, unnamed
from pipeline.planning.names import Names, telling_apart
from pipeline.results.record import SourceRecord
from pipeline.sources.inputs import File
from sinks.store import Store
from sinks.store.database import Segment

log = logging.getLogger(__name__)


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
    reached: tuple[Segment, ...] = ()
    """What is stored of the segments that were begun but not finished."""

    @property
    def is_read(self) -> bool:
        """Whether its record covers all of its footage."""
        return self.record.complete and self.record.segments >= len(self.segments)


def checked(source: SourceSettings, model: Model, name: str) -> SourceSettings:
    """The settings as the analysis takes them, once they are known to suit the model."""
    source = with_model_classes(source, model.class_names)
    check_road(source, name)
    return source


class Planner:
    """Turns inputs into jobs: at the start, and again whenever a watched folder has more."""

    def __init__(
        self,
        settings: Settings,
        models: Models,
        earlier: Sequence[SourceRecord],
        store: Store | None,
        out: Path | None,
    ) -> None:
        self._settings = settings
        self._models = models
        self._records = {record.key: record for record in earlier}
        self._names = Names(out, (record.name for record in earlier))
        self._changes = Changes(settings, out)
        self._checked: dict[int, tuple[SourceSettings, Model, Fingerprint]] = {}
        self._sources: list[SourceSettings] = []
        """Kept, so that their ids stay their own."""
        self._checkpoints: dict[str, bytes] = {}
        self._segments: dict[str, dict[int, Segment]] = {}
        if store:
            for record in earlier:
                self.remember(record, store.checkpoint(record.name), store.segments(record.name))

    def check(self, source: SourceSettings, name: str) -> tuple[SourceSettings, Model, Fingerprint]:
        if id(source) not in self._checked:  # A folder's files share their settings.
            model = self._models.get(source.model)
            settings = checked(source, model, name)
            wanted = fingerprint.of_settings(settings, self._settings, model)
            self._checked[id(source)] = settings, model, wanted
            self._sources.append(source)
        return self._checked[id(source)]

    def name(self, inputs: Sequence[Input], only: Container[str] | None = None) -> None:
        """Give a record to each input that has none, or to those whose keys are in `only`."""
        self._recognise_moved(inputs)
        usual = zip(inputs, telling_apart([found.path for found in inputs]), strict=True)
        # Names that users chose are given first.
        for found, name in sorted(usual, key=lambda pair: pair[0].settings.name is None):
            if found.key not in self._records and (only is None or found.key in only):
                name = (
                    self._names.claim(found.settings.name) if found.settings.name else self._names.give(name)
                )
                self._records[found.key] = SourceRecord(name, found.shown, found.key)

    def jobs(self, found: Input, busy: Container[str] = ()) -> list[Job]:
        """For an input that has been named: its own, and one for each segment that came too late.

        `busy` are the keys of the sources that are being worked on.
        """
        job = self._job(found)
        if not found.segments:
            self._changes.refuse_if_joined(job.record)
            return [job]
        known = sorted(self._segments.get(job.record.name, {}).values())
        record, segments, late, changed = joining.join(job.record, known, found.segments)
        if changed:
            raise self._changes.content_changed(str(changed[0]))
        self._changes.refuse_if_counted(record, segments[len(known) if record.frames else 0 :], self._records)
        self._records[found.key] = record
        reached = tuple(known[record.segments :]) if record.frames else ()
        job = replace(job, location=segments[0], record=record, segments=segments, reached=reached)
        jobs = [replace(job, growing=self._settings.watch)]
        source = unnamed(found.settings) if late else found.settings
        singles = [single for path in late if (single := Input.at(path, source)).key not in busy]
        if new := [single for single in singles if single.key not in self._records]:
            log.warning(
                "%d files, such as %s, came after %s had passed their time. Each is a source of its own.",
                len(new), new[0].shown, record.name,
            )  # fmt: skip
            for single in new:
                self._records[single.key] = SourceRecord(
                    self._names.give(single.name), single.shown, single.key
                )
        return jobs + [self._job(single) for single in singles]

    def require_same_settings(self, found: Input) -> None:
        _, model, wanted = self.check(found.settings, found.name)
        if (
            (record := self._records.get(found.key))
            and record.frames
            and not isinstance(found.location, Address)
        ):
            self._changes.require_same_settings(record, wanted, model)

    def remember(self, record: SourceRecord, checkpoint: bytes | None, segments: Iterable[Segment]) -> None:
        """How a source was left, which may yet grow. `segments` are those that are new or have changed."""
        self._records[record.key] = record
        self._checkpoints.pop(record.name, None)
        if checkpoint:
            self._checkpoints[record.name] = checkpoint
        for segment in segments:
            self._segments.setdefault(record.name, {})[segment.position] = segment
            self._changes.note(segment)

    def warn_of_mixing(self, inputs: Sequence[Input]) -> None:
        listed = {found.key for found in inputs}
        others = (record for record in self._records.values() if record.key not in listed)
        self._changes.warn_of_mixing(others, [wanted for *_, wanted in self._checked.values()])

    def _job(self, found: Input) -> Job:
        self.require_same_settings(found)
        settings, model, wanted = self.check(found.settings, found.name)
        record, every_frame = self._records[found.key], self._settings.every_frame
        if isinstance(found.location, Address):
            record = replace(record, input=found.location.shown, every_frame=every_frame)
        elif not record.frames:
            record = replace(record, fingerprint=wanted, every_frame=every_frame)
        elif not found.segments:
            record = self._changes.with_content_checked(record, found.location)
        record = self._records[found.key] = replace(record, model=model.name)
        return Job(found.location, settings, model, record, self._checkpoints.get(record.name))

    def _recognise_moved(self, inputs: Sequence[Input]) -> None:
        """A file that was moved, or whose disk is mounted elsewhere, must not be counted twice."""
        listed = {found.key for found in inputs}
        unlisted: defaultdict[str, list[SourceRecord]] = defaultdict(list)
        for key, record in list(self._records.items()):
            if key not in listed and record.frames and "content" in record.fingerprint:
                unlisted[record.fingerprint["content"]].append(record)
        sizes = {int(content.split()[0]) for content in unlisted}
        for found in inputs if unlisted else ():
            file = found.location
            if found.key in self._records or found.segments or isinstance(file, Address):
                continue
            same = unlisted[fingerprint.content(file) or ""] if fingerprint.size_of(file) in sizes else []
            if gone := next((record for record in same if not os.path.exists(record.key)), None):  # noqa: PTH110
                same.remove(gone)
                del self._records[gone.key]
                self._records[found.key] = replace(gone, input=found.shown, key=found.key)
