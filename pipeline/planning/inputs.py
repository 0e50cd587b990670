"""From a run's settings to its sources: cameras, single files, and segments that are joined."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from pipeline.config.address import Address, is_camera
from pipeline.config.section import expand
from pipeline.config.settings import Settings, SourceSettings
from pipeline.errors import UsageError
from pipeline.planning.names import safe
from pipeline.sources import series
from pipeline.sources.inputs import File, find_files, find_objects, is_image
from pipeline.sources.object_store import StoredObject, is_stored
from pipeline.sources.skipped import Skipped

MOST_FILES = 250_000


@dataclass(frozen=True, slots=True)
class Input:
    location: File | Address
    settings: SourceSettings
    key: str
    """What makes it the same source in a later run."""
    segments: tuple[Path, ...] = ()
    """A joined source's files, in order. Its `location` is the first."""
    series_name: str | None = None

    @classmethod
    def at(cls, location: File | Address, settings: SourceSettings) -> "Input":
        if isinstance(location, Address):
            return cls(location, settings, f"camera {settings.name or location.shown}")
        return cls(
            location, settings, os.path.realpath(location) if isinstance(location, Path) else location.url
        )

    @property
    def shown(self) -> str:
        if self.segments:
            return self.key if self.series_name else self.settings.input
        return self.location.shown if isinstance(self.location, Address) else str(self.location)

    @property
    def path(self) -> PurePath:
        """Its stem is the usual name, and its folders tell it from others with that stem."""
        location = self.location
        if isinstance(location, Address):
            return PurePath(f"{location.default_name}.camera")
        if self.series_name:
            return PurePath(self.key).with_name(f"{safe(self.series_name)}.series")
        if self.segments:
            return PurePath(f"{self.segments[0].absolute().parent}.series")
        return location.path if isinstance(location, StoredObject) else location

    @property
    def name(self) -> str:
        """Safe in a file name, but not yet unique."""
        return safe(self.settings.name or self.path.stem)


def find_inputs(settings: Settings, skipped: Skipped | None = None) -> list[Input]:
    return joined(find_each(settings, skipped))


def find_each(settings: Settings, skipped: Skipped | None = None) -> list[Input]:
    """Every camera and file, once."""
    if not settings.sources:
        raise UsageError("No source was given. Name a video, an image, a folder or a camera's URL.")
    settings.camera_tls.check()
    inputs: dict[str, Input] = {}
    for source in settings.sources:
        locations = _locations(source, settings, skipped or Skipped())
        if len(locations) > 1 and (source.name or source.start) and not source.join:
            raise UsageError(
                f"{source.input} is several files, which cannot share a name or start. "
                "List them one by one, or add 'join: true' if they are segments of one camera."
            )
        if len(inputs) + len(locations) > MOST_FILES:
            raise UsageError(f"A run takes up to {MOST_FILES:,} files. Give each part of them its own --out.")
        for location in locations:
            found = Input.at(location, source)
            if inputs.setdefault(found.key, found) != found and (
                isinstance(location, Address) or source.name
            ):
                raise UsageError(
                    f"{source.name or found.key} is listed twice. Remove one, or give each its own name."
                )
    return list(inputs.values())


def joined(inputs: Sequence[Input]) -> list[Input]:
    """With each camera's segments as one input, where the settings ask for that."""
    result: list[Input] = []
    videos: dict[str, tuple[SourceSettings, list[Path]]] = {}
    kinds: dict[int, str] = {}
    for found in inputs:
        source, location = found.settings, found.location
        if not source.join or not isinstance(location, Path):
            result.append(found)
        elif is_image(location):
            result.append(Input.at(location, unnamed(source)) if source.name or source.start else found)
        else:
            if id(source) not in kinds:  # Files listed one by one, as by a shell, have like settings.
                kinds[id(source)] = repr(source.model_dump(exclude=None if source.start else {"input"}))
            videos.setdefault(kinds[id(source)], (source, []))[1].append(location)
    for source, paths in videos.values():
        if source.name or source.start:
            ordered = series.in_order(paths)
            result.append(Input(ordered[0], source, f"joined {source.name or source.input}", ordered))
            continue
        groups, alone = series.group(paths)
        result += [Input(each.paths[0], source, each.key, each.paths, each.name) for each in groups]
        result += [Input.at(path, source) for path in alone]
    return result


def unnamed(source: SourceSettings) -> SourceSettings:
    """For a file that is no part of the series which the name and start belong to."""
    return source.model_copy(update={"name": None, "start": None})


def _locations(source: SourceSettings, settings: Settings, skipped: Skipped) -> Sequence[File | Address]:
    text = expand(source.input)
    if is_stored(text):
        if source.join:
            raise UsageError(
                f"{source.input} cannot be joined in object storage. Mount or copy it as a folder."
            )
        return find_objects(text, settings.storage_options, skipped, required=not settings.watch)
    if is_camera(source.input):
        return [Address.parse(source.input)]
    return find_files(text, settings.out, skipped, required=not settings.watch)
