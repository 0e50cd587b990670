"""Settings from a config file and options."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pipeline.config.classes import with_shapes_narrowed
from pipeline.config.document import Document
from pipeline.config.entries import Entries, Offs, split_offs, without
from pipeline.config.mistakes import explain
from pipeline.config.section import REFERENCE
from pipeline.config.settings import FEATURES, SHAPE_KINDS, WHOLE_VALUES, Settings, SourceSettings
from pipeline.errors import UsageError


def load_settings(
    config: Path | Document | None = None, options: Mapping[str, Any] | None = None, with_sources: bool = True
) -> Settings:
    """Options override the config, for every source. Those that are None are ignored.

    Unless `with_sources`, the config's are left out, so their variables need not be set.
    """
    document = Document(config) if isinstance(config, Path) else config
    data = (
        {key: value for key, value in document.data.items() if with_sources or key != "sources"}
        if document
        else {}
    )
    offs: tuple[Offs, ...] = ()
    if isinstance(entries := data.get("sources"), list) and entries:
        entries, offs = zip(*map(split_offs, entries), strict=True)
        data["sources"] = entries
    options = {key: value for key, value in (options or {}).items() if value is not None}
    merged = data | {
        key: data[key] | dict(value)
        if isinstance(value, Mapping) and isinstance(data.get(key), dict)
        else value
        for key, value in options.items()
    }
    try:
        settings = Settings.model_validate(merged)
        listing = Settings.model_validate({"sources": entries or []}) if "sources" in options else settings
    except ValidationError as error:
        raise UsageError(explain(error, document, options)) from None

    configured = listing.sources
    if document:
        folder, tls = document.path.parent, settings.camera_tls
        configured = [_beside(folder, source) for source in configured]
        moved = {
            "model": _model_beside(folder, settings.model),
            "out": settings.out and folder / settings.out.expanduser(),
            "camera_tls": tls.model_copy(
                update={"ca_file": tls.ca_file and folder / tls.ca_file.expanduser()}
            ),
        }
        settings = settings.model_copy(
            update={key: value for key, value in moved.items() if key not in options}
        )
    chosen = [
        without(_overridden(source, options).within(settings), _not_given(off, options))
        for source, off in zip(configured, offs, strict=True)
    ]
    if "sources" in options:
        # A source that the config also lists keeps its name and rules.
        indexes = map(Entries(configured).find, settings.sources)
        chosen = [
            source.within(settings)
            if index is None
            else chosen[index].model_copy(update={"input": source.input})
            for source, index in zip(settings.sources, indexes, strict=True)
        ]
    if document and "classes" in options:  # Fewer classes than a config's line names is no mistake.
        chosen = [with_shapes_narrowed(source) for source in chosen]
    evidence = settings.evidence.with_snapshots_for(source.incidents for source in chosen)
    evidence = evidence.with_evidence_for(source.safety for source in chosen)
    return settings.model_copy(update={"sources": chosen, "evidence": evidence}).with_options_noted(options)


def _not_given(offs: Offs, options: Mapping[str, Any]) -> Offs:
    return {
        (kind, name) for kind, name in offs if kind not in options or (name and name not in options[kind])
    }


def _overridden(source: SourceSettings, options: Mapping[str, Any]) -> SourceSettings:
    cleared: dict[str, Any] = dict.fromkeys(options.keys() & {*WHOLE_VALUES, *FEATURES})
    for kind in SHAPE_KINDS:
        cleared[kind] = {
            name: shape for name, shape in getattr(source, kind).items() if name not in options.get(kind, {})
        }
    return source.model_copy(update=cleared)


def _beside(folder: Path, source: SourceSettings) -> SourceSettings:
    """Paths in a config are relative to the config."""
    is_path = "://" not in source.input and not REFERENCE.match(source.input)
    location = str(folder / Path(source.input).expanduser()) if is_path else source.input
    return source.model_copy(update={"input": location, "model": _model_beside(folder, source.model)})


def _model_beside(folder: Path, model: str | None) -> str | None:
    return str(folder / model) if model and holds_a_model(folder / model) else model


def holds_a_model(path: Path) -> bool:
    """A folder of footage that is called `site` is not the model of that name."""
    return os.path.isfile(path) or os.path.isfile(path / "config.json")  # noqa: PTH113
