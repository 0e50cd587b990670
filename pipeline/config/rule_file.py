"""The file that holds the rules of a run or of finished results, which may change while it is in use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline.config.document import Document
from pipeline.config.entries import identity
from pipeline.config.loading import load_settings
from pipeline.config.settings import SceneSettings, Settings, SourceSettings
from pipeline.config.yaml_text import as_text, pairs

RULES_NAME = "rules.yaml"
_HEADING = "# Lines, zones and other rules, as drawn in the console. It can be edited like any config.\n"


@dataclass(frozen=True)
class RuleFile:
    path: Path
    options: Mapping[str, Any]
    """They override the file, as they did at the start."""
    own: bool = False
    """Whether it is the results folder's own, which stands in where no config was given."""
    seed: Sequence[SourceSettings] = ()
    """The sources whose settings it starts out with, until it is first saved."""

    @classmethod
    def of(
        cls, config: Path | None, folder: Path, options: Mapping[str, Any], seed: Sequence[SourceSettings]
    ) -> "RuleFile":
        return cls(config, options) if config else cls(folder / RULES_NAME, options, True, seed)

    def read(self) -> Document:
        if self.path.exists() or not self.own:
            return Document(self.path)
        scenes = [_scene(source) for source in self.seed]
        if len(self.seed) == len(self.options["sources"]) and all(scene == scenes[0] for scene in scenes):
            data = scenes[0] if scenes else {}
        else:
            entries = [entry_for(source) | scene for source, scene in zip(self.seed, scenes, strict=True)]
            data = {"sources": entries} if entries else {}
        return Document(self.path, (_HEADING + (f"\n{pairs(data, 0)}\n" if data else "")).encode())

    def settings(self, document: Document) -> Settings:
        return load_settings(document, self.options)

    def entries(self, document: Document) -> list[SourceSettings]:
        """The sources that the file lists, whether or not they are in use."""
        return load_settings(document, {**self.options, "sources": None}).sources


def entry_for(source: SourceSettings) -> dict[str, Any]:
    """What a config needs to recognise the source. It holds no login."""
    return {"input": identity(source.input)} | ({"name": source.name} if source.name else {})


def _scene(source: SourceSettings) -> dict[str, Any]:
    return as_text(
        source.model_dump(
            mode="json", include=SceneSettings.model_fields.keys() - {"model"}, exclude_defaults=True
        )
    )
