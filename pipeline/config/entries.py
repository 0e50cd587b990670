"""The entries under a config's `sources`: which one a source is, and what each switches off."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pipeline.config.address import Address, is_camera
from pipeline.config.section import expand
from pipeline.config.settings import SHAPE_KINDS, SourceSettings
from pipeline.errors import UsageError

OFF = "off"
Offs = set[tuple[str, str]]
"""The kind and name of shared shapes. The calibration has no name."""


def identity(text: str) -> str:
    """The same however a source is written, and free of secrets: a full path, or a URL without its login."""
    with suppress(ValueError, UsageError):  # What is wrong with it is told when it is opened.
        if is_camera(text):
            return Address.parse(text).shown
        if "://" not in text:
            return os.path.realpath(Path(expand(text)).expanduser())
    return text


class Entries:
    def __init__(self, entries: Sequence[SourceSettings]) -> None:
        self._exact = {(entry.input, entry.name): index for index, entry in enumerate(entries)}
        self._alike: dict[str, list[tuple[int, str | None]]] = {}
        for index, entry in enumerate(entries):
            self._alike.setdefault(identity(entry.input), []).append((index, entry.name))

    def find(self, source: SourceSettings) -> int | None:
        """The index of the source's entry. Names tell apart the entries that share an input."""
        if (index := self._exact.get((source.input, source.name))) is not None or not self._alike:
            return index
        alike = self._alike.get(identity(source.input), [])
        named = [pair for pair in alike if pair[1] == source.name]
        return next((index for index, _ in named or alike), None)


def split_offs(entry: Any) -> tuple[Any, Offs]:
    """An entry without its `NAME: off` shapes and `calibration: off`, and those."""
    if not isinstance(entry, dict):
        return entry, set()
    kept, offs = dict(entry), set()
    if _is_off(kept.get("calibration")):
        del kept["calibration"]
        offs.add(("calibration", ""))
    for kind in SHAPE_KINDS:
        if isinstance(shapes := kept.get(kind), dict):
            kept[kind] = {name: shape for name, shape in shapes.items() if not _is_off(shape)}
            offs |= {(kind, name) for name in shapes.keys() - kept[kind].keys()}
    return kept, offs


def without(source: SourceSettings, offs: Offs) -> SourceSettings:
    if not offs:
        return source
    update: dict[str, Any] = {
        kind: {name: shape for name, shape in getattr(source, kind).items() if (kind, name) not in offs}
        for kind in SHAPE_KINDS
    }
    return source.model_copy(update=update | ({"calibration": None} if ("calibration", "") in offs else {}))


def _is_off(value: Any) -> bool:
    return isinstance(value, str) and value.lower() in (OFF, "false")
