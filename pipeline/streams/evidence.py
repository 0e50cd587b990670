"""Giving events their snapshots and clips, and naming those in the events."""

import re
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from pathlib import Path

import av

from pipeline.config.media import EvidenceSettings
from sinks.event import Event
from sinks.evidence.clips import Reel
from sinks.evidence.folder import MediaFolder, time_stem
from sinks.evidence.snapshots import snapshot_jpeg
from sinks.result import FrameResult

Cut = Callable[[float, Path], tuple[Path, float] | None]
"""Starts a clip around a time. See `Reel.cut`."""


class Evidence:
    def __init__(self, settings: EvidenceSettings, out: Path, folder: MediaFolder, repeatable: bool) -> None:
        """`repeatable` names hold no event id, so that a file's frames get the same ones in every run."""
        self._repeatable = repeatable
        self.cut: Cut = lambda *_: None
        self.settings = settings
        self._out = out
        self._folder = folder

    def new_reel(self, stream: av.VideoStream) -> Reel:
        return Reel(
            stream,
            self.settings.pre_roll_s,
            self.settings.post_roll_s,
            lambda clip: self._folder.save(clip.path, clip.write, clip.byte_count),
        )

    def attach(self, result: FrameResult) -> None:
        result.events = [
            self._with_evidence(
                result, event, f"{event.frame}-{number}" if self._repeatable else event.id[:8]
            )
            for number, event in enumerate(result.events)
        ]

    def _with_evidence(self, result: FrameResult, event: Event, unique: str) -> Event:
        snapshot = event.type in (self.settings.snapshots or ()) and result.pixels is not None
        clip = event.type in (self.settings.clips or ())
        if not (snapshot or clip) or not self._folder.has_room():
            return event
        when = time_stem(event.time) if event.time else f"{result.media_s:010.3f}s"
        kind = re.sub(r"[^\w-]", "_", event.type)[:40]
        stem = self._folder.path / f"{when}-{kind}-{unique}"
        named: dict[str, object] = {}
        if snapshot:
            path, held = stem.with_name(f"{stem.name}.jpg"), copy(result)
            held_bytes = result.size[0] * result.size[1] * 3 // 2
            self._folder.save(path, lambda file: file.write_bytes(snapshot_jpeg(held, event)), held_bytes)
            named["snapshot"] = path.relative_to(self._out).as_posix()
        if clip and (cut := self.cut(result.media_s, stem)):
            named |= {"clip": cut[0].relative_to(self._out).as_posix(), "clip_offset_s": round(cut[1], 3)}
        return replace(event, data={**event.data, **named})
