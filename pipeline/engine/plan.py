"""Deciding what a run will do with each source, before anything is started or written."""

import hashlib
import json
import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pipeline.config.classes import with_model_classes
from pipeline.config.road_checks import check_road
from pipeline.config.section import expand
from pipeline.config.settings import FEATURES, SHAPE_KINDS, Settings, SourceSettings
from pipeline.engine.models import Model, Models
from pipeline.engine.record import SourceRecord
from pipeline.errors import UsageError
from pipeline.sources.address import Address, is_camera
from pipeline.sources.inputs import find_files

OUTPUT_SUFFIXES = (".mp4", ".jpg", ".mot.txt")
_SAMPLE_BYTES = 65_536


@dataclass(frozen=True)
class Input:
    location: Path | Address
    settings: SourceSettings

    @property
    def shown(self) -> str:
        return self.location.shown if isinstance(self.location, Address) else str(self.location)

    @property
    def name(self) -> str:
        """Safe in a file name, but not yet unique."""
        location = self.location
        usual = location.default_name if isinstance(location, Address) else location.stem
        return _safe(self.settings.name or usual)

    @property
    def key(self) -> str:
        if isinstance(self.location, Path):
            return str(self.location.resolve())
        return f"camera {self.settings.name or self.location.shown}"


@dataclass(frozen=True)
class Job:
    location: Path | Address
    settings: SourceSettings
    model: Model
    record: SourceRecord
    """Where an earlier run left this source, if one did."""


def find_inputs(settings: Settings) -> list[Input]:
    if not settings.sources:
        raise UsageError("No source was given. Name a video, an image, a folder or a camera's URL.")
    settings.camera_tls.check()
    inputs: dict[str, Input] = {}
    for source in settings.sources:
        locations: Sequence[Path | Address]
        locations = (
            [Address.parse(source.input)]
            if is_camera(source.input)
            else find_files(expand(source.input), settings.out)
        )
        if len(locations) > 1 and (source.name or source.start):
            raise UsageError(
                f"{source.input} is several files, which cannot share a name or start. List them one by one."
            )
        for location in locations:
            found = Input(location, source)
            if inputs.setdefault(found.key, found) != found and (
                isinstance(location, Address) or source.name
            ):
                raise UsageError(
                    f"{source.name or found.key} is listed twice. Remove one, or give each its own name."
                )
    return list(inputs.values())


def plan_jobs(
    inputs: Sequence[Input],
    models: Models,
    earlier: Sequence[SourceRecord],
    out: Path | None,
    every_frame: bool,
) -> list[Job]:
    records = {record.key: record for record in earlier}
    names = _Names(out, (record.name for record in earlier))
    # Names that users chose are given first.
    for found in sorted(inputs, key=lambda found: found.settings.name is None):
        if found.key not in records:
            records[found.key] = SourceRecord(names.give(found), found.shown, found.key)

    jobs, checked = [], {}
    for found in inputs:
        model = models.get(found.settings.model)
        if id(found.settings) not in checked:  # A folder's files share their settings.
            checked[id(found.settings)] = with_model_classes(found.settings, model.class_names)
            check_road(checked[id(found.settings)], found.name)
        settings, record = checked[id(found.settings)], records[found.key]
        if isinstance(found.location, Path):
            record = _continued(record, _fingerprint(found.location, settings, model), out, every_frame)
        else:
            record = replace(record, input=found.location.shown, every_frame=every_frame)
        jobs.append(Job(found.location, settings, model, replace(record, model=model.name)))
    return jobs


def _continued(
    record: SourceRecord, fingerprint: dict[str, str], out: Path | None, every_frame: bool
) -> SourceRecord:
    if not record.frames:
        return replace(record, fingerprint=fingerprint, every_frame=every_frame)
    if changed := [part for part, digest in fingerprint.items() if record.fingerprint.get(part) != digest]:
        raise UsageError(
            f"{out} holds results for {record.input}, but its {' and '.join(changed)} changed since. "
            "Give a new --out, or go back to the earlier settings."
        )
    return record


def _fingerprint(path: Path, settings: SourceSettings, model: Model) -> dict[str, str]:
    rules = settings.model_dump(
        include={*SHAPE_KINDS, *FEATURES, "calibration"},
        exclude={"incidents": {"snapshots"}},
        exclude_defaults=True,
    )
    parts = {"classes": settings.classes, "rules": rules}
    digests = {
        part: hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
        for part, value in parts.items()
    }
    return {"content": _content_digest(path), "model": model.digest, **digests}


def _content_digest(path: Path) -> str:
    """Of the size and eight samples: reading a month of footage twice would cost hours."""
    try:
        with path.open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            digest = hashlib.sha256(str(size).encode())
            for eighth in range(8):
                file.seek(max(0, size - _SAMPLE_BYTES) * eighth // 7)
                digest.update(file.read(_SAMPLE_BYTES))
    except OSError:
        return "unreadable"
    return digest.hexdigest()[:16]


class _Names:
    """Gives names that are safe as file names, and whose outputs would overwrite nothing."""

    def __init__(self, out: Path | None, given: Iterable[str]) -> None:
        present = [file.name.casefold() for file in out.iterdir()] if out and out.is_dir() else []
        stems = {
            name.removesuffix(suffix)
            for name in present
            for suffix in OUTPUT_SUFFIXES
            if name.endswith(suffix)
        }
        self._taken = stems | {name.casefold() for name in given}
        self._last_number: dict[str, int] = {}

    def give(self, found: Input) -> str:
        chosen, base = found.settings.name, found.name
        if chosen and base != chosen:
            raise UsageError(f"The name {chosen!r} cannot be part of a file name. Use {base!r}, for example.")
        if chosen and base.casefold() in self._taken:
            raise UsageError(
                f"The name {chosen!r} is already used by another source or file in --out. Choose another."
            )
        name = base
        while name.casefold() in self._taken:
            self._last_number[base] = self._last_number.get(base, 1) + 1
            name = f"{base}-{self._last_number[base]}"
        self._taken.add(name.casefold())
        return name


def _safe(name: str) -> str:
    visible = "".join("_" if unicodedata.category(letter) in ("Cc", "Cs") else letter for letter in name)
    return (
        re.sub(r'[/\\:*?"<>|]', "_", visible).strip(". ").encode()[:200].decode(errors="ignore") or "source"
    )
