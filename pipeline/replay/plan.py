"""Each source's settings for a replay, and the refusal of those that stored tracks cannot answer."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline.config.checks import check_road
from pipeline.config.classes import with_model_classes, with_shapes_narrowed
from pipeline.config.document import Document
from pipeline.config.entries import identity
from pipeline.config.loading import holds_a_model, load_settings
from pipeline.config.settings import SHAPE_KINDS, Settings, SourceSettings
from pipeline.errors import UsageError
from pipeline.results.record import SourceRecord
from sinks.errors import OutputError
from sinks.history import History

_TRACKED = ("classes", "machines", "masks")


@dataclass(frozen=True)
class Task:
    record: SourceRecord
    history: History
    settings: SourceSettings | None
    """None where there are no tracks to replay."""


def plan(
    folder: Path, records: Sequence[SourceRecord], config: Path | None, options: Mapping[str, Any]
) -> list[Task]:
    """A config replaces the run's rules. Options change those of the config, or else those of the run."""
    histories = [History(folder, record.name) for record in records]
    kinds: dict[str, dict[str, Any]] = {}
    """The distinct `about`s: a folder's files share theirs."""
    keys = []
    for history in histories:
        try:
            about = found if (found := history.about()) and found["tracks"] else None
        except OutputError as error:
            raise UsageError(str(error)) from error
        keys.append(
            key := about and json.dumps([about[part] for part in ("settings", "model", "options", "size")])
        )
        if about and key:
            kinds.setdefault(key, about)
    if not kinds:
        raise UsageError(f"{folder} holds no stored tracks. Run its sources afresh, into a new --out.")

    options = {key: value for key, value in options.items() if value is not None}
    document = Document(config) if config else None
    listed = {identity(entry.input) for entry in load_settings(document).sources} if document else set()
    tasks, settled = [], dict[tuple[str, str], SourceSettings]()
    for record, history, key in zip(records, histories, keys, strict=True):
        if not (key and record.frames):
            tasks.append(Task(record, history, None))
            continue
        about = kinds[key]
        # A config may single out one file of a folder.
        given = record.key if record.key in listed else about["settings"]["input"]
        if (key, given) not in settled:
            entry = {"input": given, "name": about["settings"].get("name")}
            run = load_settings(document, options | {"sources": [entry]})
            settled[key, given] = _settled(record, about, run, options, document is not None)
        tasks.append(Task(record, history, settled[key, given]))
    return tasks


def _settled(
    record: SourceRecord, about: dict[str, Any], run: Settings, options: Mapping[str, Any], configured: bool
) -> SourceSettings:
    old, new = SourceSettings.model_validate(about["settings"]), run.sources[0]
    changes = _model_changes(record, about["model"], old, new, run)
    if not configured:
        given = {key: getattr(new, key) for key in options.keys() & SourceSettings.model_fields.keys()}
        new = old.model_copy(
            update=given | {kind: getattr(old, kind) | getattr(new, kind) for kind in SHAPE_KINDS}
        )
    else:
        # What the run had from its command line was never in a config, so leaving it out is no change.
        kept = {
            key: getattr(old, key) for key in _TRACKED if key in about["options"] and not getattr(new, key)
        }
        new = new.model_copy(update=kept)
        new = with_shapes_narrowed(new) if "classes" in kept else new
    if not changes:  # Another model would have other classes.
        new = with_model_classes(new, about["model"]["class_names"])
        changes = _tracking_changes(old, new, tuple(about["size"]))
    if changes:
        raise UsageError(
            f"{record.name} cannot be replayed: {'; '.join(changes)}. That changes the tracks, so it needs a "
            "fresh run: `scenewatch run` with a new --out. To replay, give what the run had."
        )
    check_road(new, record.name)
    return new.model_copy(update={"model": old.model})


def _model_changes(
    record: SourceRecord, model: dict[str, Any], old: SourceSettings, new: SourceSettings, run: Settings
) -> list[str]:
    """A setting of the detector that is left out stays as it was."""
    changes = [
        f"{key} was {model[key] or 'the default'}, now {value}"
        for key in ("confidence", "size")
        if (value := getattr(run, key)) and value != model[key]
    ]
    if run.every_frame and not record.every_frame:
        changes.append("every_frame was off, now on")
    if new.model:
        if holds_a_model(Path(new.model).expanduser()):
            from detectors.weights import find_weights

            same = find_weights(new.model).digest == model["digest"]
        else:  # Nothing is downloaded just to be compared.
            same = new.model in (old.model, record.model, f"{record.model}.pt")
        if not same:
            named = "other weights" if Path(new.model).stem == record.model else new.model
            changes.append(f"the model was {record.model}, now {named}")
    return changes


def _tracking_changes(old: SourceSettings, new: SourceSettings, size: tuple[int, int]) -> list[str]:
    changes = [
        f"{key} were {','.join(before or [unset])}, now {','.join(now or [unset])}"
        for key, unset in (("classes", "all"), ("machines", "none"))
        if (before := getattr(old, key)) != (now := getattr(new, key))
    ]
    was, masks = ({name: mask.pixels(size) for name, mask in each.masks.items()} for each in (old, new))
    if set(was.values()) != set(masks.values()):
        name = min(name for name in was.keys() | masks.keys() if was.get(name) != masks.get(name))
        changes.append(
            f"mask {name!r} {'is new' if name not in was else 'has moved' if name in masks else 'is gone'}"
        )
    return changes
