"""Keeping results that were made in different ways, or of the same footage twice, out of one folder."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pipeline.analysis.models import Model
from pipeline.config.settings import Settings
from pipeline.errors import UsageError
from pipeline.planning import fingerprint
from pipeline.planning.fingerprint import Fingerprint
from pipeline.results.record import SourceRecord
from pipeline.sources.footage import SKIPPED
from pipeline.sources.inputs import File
from sinks.store.database import Segment

log = logging.getLogger(__name__)


class Changes:
    def __init__(self, settings: Settings, out: Path | None) -> None:
        self._settings = settings
        self._out = out
        self._mentioned_every_frame = False
        self._joined: dict[str, Segment] = {}
        """The segments that were read, by their paths and by their content."""

    def note(self, segment: Segment) -> None:
        if not (segment.problem or "").startswith(SKIPPED):
            self._joined[segment.path] = self._joined[segment.digest.partition("/")[2]] = segment

    def require_same_settings(self, record: SourceRecord, wanted: Fingerprint, model: Model) -> None:
        if changed := fingerprint.differences(record.fingerprint, wanted):
            if record.fingerprint["model"] != wanted["model"]:
                named = "other weights" if record.model == model.name else model.name
                changed["model"][0] = f"model was {record.model}, now {named}"
            remedy = "Give a new --out, or go back to the earlier settings."
            if list(changed) == ["rules"] and record.fingerprint.get("masks") == wanted.get("masks"):
                remedy += " To try new lines or zones on the stored tracks, use `scenewatch replay`."
            raise UsageError(
                f"{self._out} holds results for {record.input}, but its {' and '.join(changed)} changed "
                f"since ({_phrases(changed)}). {remedy}"
            )
        if record.every_frame != self._settings.every_frame and not self._mentioned_every_frame:
            self._mentioned_every_frame = True
            log.warning(
                "Files that were begun %s --every-frame, such as %s, stay so. Give a new --out to redo them.",
                "with" if record.every_frame else "without", record.input,
            )  # fmt: skip

    def with_content_checked(self, record: SourceRecord, file: File) -> SourceRecord:
        before, stamp = record.fingerprint.get("content"), fingerprint.stamp(file)
        if stamp == record.fingerprint.get("stamp") or (now := fingerprint.content(file)) is None:
            return record
        if before and now != before:
            if not (self._settings.watch and fingerprint.has_only_grown(file, before)):
                raise self.content_changed(record.input)
            # The recorder had only paused. Tracks that ended there stay ended.
            stops = (*record.stops, record.frames) if record.complete else record.stops
            record = replace(record, status="interrupted", error=None, complete=False, stops=stops)
        return replace(record, fingerprint=record.fingerprint | {"content": now, "stamp": stamp})

    def content_changed(self, shown: str) -> UsageError:
        return UsageError(
            f"{self._out} holds results for {shown}, but its content changed since. "
            "Put the earlier file back, rename this one to add it, or give a new --out."
        )

    def refuse_if_joined(self, record: SourceRecord) -> None:
        """For a single file."""
        if not record.frames and (segment := self._joined.get(record.key)):
            raise self._counted(record.input, f"as part of {segment.source}", "Add --join")

    def refuse_if_counted(
        self, record: SourceRecord, new_segments: Sequence[Path], records: Mapping[str, SourceRecord]
    ) -> None:
        """For a joined source."""
        for path in new_segments:
            real = os.path.realpath(path)
            if (single := records.get(real)) and single.frames:
                raise self._counted(str(path), "as a source of its own", "Leave out --join")
            if (segment := self._joined.get(real)) and segment.source != record.name:
                raise self._counted(str(path), f"as part of {segment.source}", "List the sources as before")
        if self._joined and not record.frames:
            segment = self._joined.get(fingerprint.content(new_segments[0]) or "unreadable")
            if segment and not os.path.exists(segment.path):  # noqa: PTH110
                raise self._counted(str(new_segments[0]), f"as {segment.path}", "Move the segments back")

    def warn_of_mixing(self, others: Iterable[SourceRecord], used: Sequence[Fingerprint]) -> None:
        """Earlier files that this run does not list stay in the results, however they were made."""
        for record in others:
            if record.frames and record.fingerprint:
                found = [fingerprint.differences(record.fingerprint, wanted) for wanted in used]
                if found and all(found):
                    log.warning(
                        "%s also holds results made with other settings, as for %s (%s). "
                        "Give a new --out to keep them apart.",
                        self._out, record.input, _phrases(min(found, key=len)),
                    )  # fmt: skip
                    return

    def _counted(self, shown: str, how: str, remedy: str) -> UsageError:
        return UsageError(
            f"{self._out} already holds results for {shown}, {how}, so it would count twice. "
            f"{remedy}, or give a new --out."
        )


def _phrases(changed: dict[str, list[str]]) -> str:
    return "; ".join(phrase for phrases in changed.values() for phrase in phrases)
