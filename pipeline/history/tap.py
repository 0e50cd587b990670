"""Keeps a source's history as it runs."""

import hashlib
import logging
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pipeline.analysis.models import Model
from pipeline.config.settings import Settings, SourceSettings
from pipeline.history.about import described
from pipeline.history.pictures import ScanKeeper, StillKeeper
from pipeline.history.scenes import row_of
from pipeline.measure.conditions import Conditions
from pipeline.results.taps import Tap, TappedSource
from pipeline.rules.protocol import Scene
from pipeline.sources.frame import Frame
from sinks.checkpoint import CheckpointError
from sinks.errors import OutputError
from sinks.history import History
from sinks.history.folder import FRAMES
from sinks.history.tracks import OpenPart
from sinks.result import FrameResult, Shape

log = logging.getLogger(__name__)

_CAMERA_SAVES_EVERY_S = 30.0
_TRIM_EVERY_S = 3600.0
_HEADROOM = 0.1
"""Of the cap. It is trimmed this far below, so that its files need not be counted after each save."""


class HistoryTap(Tap):
    """Parts of one lineage follow one another. Any others were made from other footage or settings."""

    def __init__(self, source: TappedSource, run: Settings, model: Model) -> None:
        self._source = source
        self._run = run
        self._model = model
        self._history = History(source.out, source.name)
        self._still = StillKeeper(self._history, source.size)
        self._scans = ScanKeeper(self._history, source.shapes, source.size)
        self._lineage = ""
        self._part: OpenPart | None = None
        self._conditions: Conditions | None = None
        self._last: tuple[int, float] | None = None
        """The latest frame, and the start of its part."""
        self._begun = self._opened = False
        self._saved_at = time.monotonic()
        self._trimmed_at: float | None = None

    def open(self, state: Any) -> None:
        earlier = self._history.about() or {}  # Which refuses a newer format, before anything is written.
        if state is None:
            self._lineage = uuid.uuid4().hex[:12]
        else:
            self._lineage, self._last = state
            kept = not self._last or self._history.part_path(self._last[1], FRAMES).exists()
            if not kept or earlier.get("lineage") != self._lineage:
                raise CheckpointError("its stored tracks are missing")
        self._describe(self._source.settings, self._source.shapes)
        self._opened = True

    def change(self, settings: SourceSettings, shapes: tuple[Shape, ...]) -> None:
        self._save()
        self._part, self._scans = None, ScanKeeper(self._history, shapes, self._source.size)
        self._describe(settings, shapes)

    def see(self, frame: Frame) -> None:
        if self._run.history.pictures and not frame.optional and frame.picture:
            self._still.see(frame, frame.picture)
            if self._scans.is_due(frame.time_s):
                if self._scans.is_full(frame.time_s):
                    with self._spared():
                        self._scans.begin(frame.time_s)
                self._scans.add(frame.time_s, frame.picture)

    def write(self, scene: Scene, result: FrameResult) -> None:
        if scene.cut:
            self._still.cut(scene.time_s)
        if self._run.history.tracks:
            assert result.frame is not None
            if self._part is None or self._part.is_full(scene.time_s):
                self._begin_part(scene.time_s)
            assert self._part is not None
            self._part.add(row_of(result.frame, scene, self._conditions), scene.tracks)
            self._conditions, self._last = scene.conditions, (result.frame, self._part.start_s)
        if self._source.camera and (
            scene.last or not self._begun or time.monotonic() - self._saved_at > _CAMERA_SAVES_EVERY_S
        ):
            self._save()
        self._begun = True

    def checkpoint(self) -> Any:
        self._save()
        self._scans.end_if_long()
        if self._part and self._part.is_long:  # Writing it again at each checkpoint would cost too much.
            self._part = None
        return self._lineage, self._last

    def close(self) -> None:
        if self._opened:
            self._save(ended=True)

    def _begin_part(self, start_s: float) -> None:
        with self._spared():
            if self._part:
                self._part.save()
            elif not self._begun:
                self._history.forget_from(start_s, ".parquet")
        note = {"lineage": self._lineage, "size": self._source.size, "after": self._last and self._last[0]}
        self._part, self._conditions = OpenPart(self._history, start_s, self._model.class_names, note), None

    def _describe(self, settings: SourceSettings, shapes: tuple[Shape, ...]) -> None:
        run, model = self._run, self._model
        basis = {"digest": model.digest, "confidence": run.confidence, "size": run.size}
        if (
            self._source.camera
        ):  # Which carries on through restarts, for as long as it tracks the same things.
            masks = [shape.points for shape in shapes if shape.kind == "mask"]
            tracked = basis, self._source.size, settings.classes, settings.machines, masks
            self._lineage = hashlib.sha256(repr(tracked).encode()).hexdigest()[:12]
        about = described(settings, self._source.size, shapes) | {
            "lineage": self._lineage,
            "model": basis | {"class_names": list(model.class_names)},
            "tracks": run.history.tracks,
            "options": sorted(run.from_options),
        }
        with self._spared():
            self._history.describe(about)

    def _save(self, ended: bool = False) -> None:
        self._saved_at = now = time.monotonic()
        with self._spared():
            if self._source.camera:
                self._trim(now)
            if self._part:
                self._part.save()
            self._scans.save()
            self._still.save(ended)

    def _trim(self, now: float) -> None:
        cap = self._run.history.camera_cap
        due = self._trimmed_at is None or now - self._trimmed_at > _TRIM_EVERY_S
        if due or self._history.written > _HEADROOM * cap / 2:
            self._history.trim(round(cap * (1 - _HEADROOM)), self._run.retention_days)
            self._trimmed_at = now

    @contextmanager
    def _spared(self) -> Iterator[None]:
        """A camera goes on counting without its history."""
        try:
            yield
        except OutputError as error:
            if not self._source.camera:
                raise
            log.error("%s", error)
