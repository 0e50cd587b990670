"""What must stay the same for a file's results to be continued, as text that can say what differs."""

import hashlib
import json
import os
from collections.abc import Mapping
from typing import Any

from pipeline.analysis.models import Model
from pipeline.config.settings import FEATURES, SHAPE_KINDS, Settings, SourceSettings
from pipeline.errors import SourceError
from pipeline.sources.inputs import File
from pipeline.sources.object_store import StoredObject

Fingerprint = dict[str, str]

GROUPS = {
    "model": ("model", "confidence", "size"),
    "classes": ("classes", "machines"),
    "rules": (*SHAPE_KINDS, *FEATURES, "calibration", "timezone", "start"),
}
"""The settings in a fingerprint. Once a file is begun, it also has `content` and `stamp`."""
_EVIDENCE_ONLY = {"incidents": {"snapshots"}, "safety": {"snapshots", "clips"}}
_LONGEST_TEXT, _LONGEST_SHOWN = 120, 70
_SAMPLE_BYTES = 65_536
_HEADER_BYTES = 8192


def of_settings(source: SourceSettings, run: Settings, model: Model) -> Fingerprint:
    parts = source.model_dump(
        mode="json",
        include={*GROUPS["classes"], *GROUPS["rules"]},
        exclude=_EVIDENCE_ONLY,
        exclude_defaults=True,
    )
    parts |= {key: value for key in ("confidence", "size") if (value := getattr(run, key))}
    return {"model": model.digest} | {key: _text(value) for key, value in parts.items()}


def differences(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, list[str]]:
    """For each group of settings that differs, a phrase for each of its keys that does."""
    found = {
        group: [_phrase(key, old.get(key), new.get(key)) for key in keys if old.get(key) != new.get(key)]
        for group, keys in GROUPS.items()
    }
    return {group: phrases for group, phrases in found.items() if phrases}


def _phrase(key: str, old: str | None, new: str | None) -> str:
    if max(len(old or ""), len(new or "")) > _LONGEST_SHOWN:
        return f"{key} {'added' if old is None else 'removed' if new is None else 'edited'}"
    return f"{key} was {old or 'unset'}, now {new or 'unset'}"


def size_of(file: File) -> int:
    return int(stamp(file).partition(" ")[0] or 0)


def stamp(file: File) -> str:
    """While this is the same, so is the content, which then need not be read. Empty for a missing file."""
    if isinstance(file, StoredObject):
        return f"{file.size} {file.version}"
    try:
        status = file.stat()
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def content(file: File, size: int | None = None) -> str | None:
    """The size, and digests of the header and of eight samples: reading a month twice would cost hours.

    With a `size`, it describes the file as far as that. None if the file cannot be read.
    """
    if not size_of(file):  # Opening a named pipe would wait for ever.
        return "0" if stamp(file) else None
    try:
        with file.open("rb") as stream:
            size = size or stream.seek(0, os.SEEK_END)
            stream.seek(0)
            header, body = stream.read(min(_HEADER_BYTES, size // 2)), hashlib.sha256()
            sample_bytes = min(_SAMPLE_BYTES, size - len(header))
            for offset in sorted({(size - len(header) - sample_bytes) * eighth // 7 for eighth in range(8)}):
                stream.seek(len(header) + offset)
                body.update(stream.read(sample_bytes))
    except (OSError, SourceError):
        return None
    return f"{size} {hashlib.sha256(header).hexdigest()[:8]} {body.hexdigest()[:16]}"


def has_only_grown(file: File, earlier: str) -> bool:
    """Whether more was written after the `earlier` content. The header may be filled in at the end."""
    size, *digests = earlier.split()
    now = content(file, int(size)) if 0 < int(size) < size_of(file) else None
    return now is not None and now.split()[-1] == digests[-1]


def _text(value: Any) -> str:
    text = json.dumps(value, sort_keys=True, ensure_ascii=False).replace('"', "")
    if len(text) <= _LONGEST_TEXT:
        return text
    return f"{text[: _LONGEST_TEXT - 20]}... #{hashlib.sha256(text.encode()).hexdigest()[:12]}"
