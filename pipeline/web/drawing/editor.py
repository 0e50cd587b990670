"""Reading a source's shapes from the config as it is now, and saving them back."""

import re
import shlex
from copy import deepcopy
from pathlib import PurePath
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from pipeline.config.document import Document
from pipeline.config.entries import Entries, identity
from pipeline.config.rewriting import rewritten
from pipeline.config.rule_file import entry_for
from pipeline.config.saving import save
from pipeline.config.settings import SHAPE_KINDS, SourceSettings
from pipeline.errors import UsageError
from pipeline.web.console import Console
from pipeline.web.drawing.changes import make_changes
from pipeline.web.drawing.shapes import Drawing, Point, Size


class ChangedMeanwhileError(UsageError):
    pass


class Sheet(BaseModel):
    """A drawing, and what a page needs to say about it."""

    drawing: Drawing
    width: int
    height: int
    config: str
    problem: str | None = Field(description="Why nothing can be saved. The shapes are then those in use.")
    locked: list[tuple[str, str]] = Field(description="The kind and name of shapes that options give.")
    classes: list[str]
    alone: bool = Field(description="Whether the config serves no other source.")
    group: str | None = Field(description="The folder or glob whose files all get these shapes.")
    replay: str | None = Field(description="The command that applies them, unless the source is live.")
    new_masks: bool = Field(description="Whether they differ from the run's, which no replay can apply.")


class _Found(NamedTuple):
    settings: SourceSettings
    entry: int | None
    alone: bool
    has_others: bool
    """Whether the config lists sources that are not in use."""


class Editor:
    def __init__(self, console: Console, name: str) -> None:
        self._console = console
        self._file = console.rule_file
        self._record = record = console.record(name)
        running = console.settings(name)
        if not (record.width and record.height and running):
            raise UsageError(f"There is no picture of {name} yet. Live shows how the source is doing.")
        self._running = running
        self._size: Size = record.width, record.height

    def read(self) -> Sheet:
        console, name, problem = self._console, self._record.name, None
        try:
            settings, index, alone, _ = self._find(self._file.read())
        except UsageError as error:
            settings, index, alone, problem = self._running, None, True, str(error)
        drawing, given = Drawing.of(settings, self._size), identity(self._running.input)
        is_camera = bool(self._record.camera)
        drawing.shared = index is None and ((alone and not self._file.own) or not is_camera)
        command = shlex.join(["scenewatch", "replay", str(console.folder), "-c", str(self._file.path)])
        return Sheet(
            drawing=drawing,
            width=self._size[0],
            height=self._size[1],
            config=str(self._file.path),
            problem=problem,
            locked=self._locked(),
            classes=console.classes(name),
            alone=alone,
            group=None if is_camera or given == self._record.key else PurePath(given).name,
            replay=None if name in console.cameras else command,
            new_masks=_masks(drawing) != _masks(Drawing.of(self._running, self._size)),
        )

    def save(self, drawn: Drawing) -> None:
        with self._console.saving:
            document = self._file.read()
            settings, index, alone, has_others = self._find(document)
            before = Drawing.of(settings, self._size)
            if drawn.version != before.version:
                raise ChangedMeanwhileError(
                    f"These shapes have changed in {document.path} since they were read. Reload them first."
                )
            self._check_locked(before, drawn)
            data = deepcopy(document.data)
            entry: Any = entry_for(self._running) if index is None else data["sources"][index]
            own = deepcopy(entry) if isinstance(entry, dict) else {"input": entry}
            unchanged = deepcopy(own)
            make_changes(data, own, settings, drawn, self._size, alone)
            if own != unchanged and index is None:
                if has_others and not self._file.own:  # It would gain a source, and run it from then on.
                    raise UsageError(
                        f"{document.path} lists other sources and not {self._record.name}. Add it there."
                    )
                data["sources"] = [*data.get("sources", []), own]
            elif own != unchanged:
                data["sources"][index] = own
            result = rewritten(document, data)
            try:
                self._console.check(result, self._record.name, self._find(result).settings, self._size)
            except UsageError as error:  # Its line number is of a file that will never be written.
                raise UsageError(re.sub(rf"^{re.escape(str(result.path))}:\d+: ", "", str(error))) from None
            if self._file.read().content != document.content:
                raise ChangedMeanwhileError(f"{document.path} was being edited just now. Save again.")
            save(result)
            self._console.apply(result)

    def _find(self, document: Document) -> _Found:
        sources, entries = self._file.settings(document).sources, self._file.entries(document)
        in_use = Entries(sources)
        if (
            self._record.name not in self._console.cameras
        ):  # A replay lets an entry single out one file of a folder.
            single = Entries(entries).find(self._running.model_copy(update={"input": self._record.key}))
            if single is not None and in_use.find(entries[single]) is None:
                return _Found(entries[single], single, False, False)
        if (found := in_use.find(self._running)) is None:
            raise UsageError(f"{document.path} no longer lists {self._record.name}. Put it back, or restart.")
        has_others = any(in_use.find(entry) is None for entry in entries)
        alone = len(sources) == 1 and not has_others
        return _Found(sources[found], Entries(entries).find(self._running), alone, has_others)

    def _locked(self) -> list[tuple[str, str]]:
        options = self._file.options
        return [(kind, name) for kind in SHAPE_KINDS for name in options.get(kind) or ()]

    def _check_locked(self, before: Drawing, drawn: Drawing) -> None:
        for kind, name in self._locked():
            old, new = (
                [s.model_dump(exclude={"was"}) for s in each.shapes if (s.kind, s.name) == (kind, name)]
                for each in (before, drawn)
            )
            if old != new:
                raise UsageError(
                    f"{name!r} is given by --{kind[:-1]}, which overrides the config. Change it there."
                )


def _masks(drawing: Drawing) -> list[list[Point]]:
    return sorted(shape.points for shape in drawing.shapes if shape.kind == "masks")
