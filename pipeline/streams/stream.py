"""One source, from its frames to its results. Files and cameras differ in how they start, stop and resume."""

import logging
import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from detectors.errors import DetectorError
from pipeline.analysis.analysis import Analysis, Settled
from pipeline.config.address import Address
from pipeline.config.settings import Settings, SourceSettings
from pipeline.errors import SourceError
from pipeline.history.tap import HistoryTap
from pipeline.measure.masks import Polygon
from pipeline.planning.planner import Job
from pipeline.results.batch import Batch
from pipeline.results.rulebook import Rulebook
from pipeline.results.taps import Tap, TapFactory, TappedSource
from pipeline.rules.protocol import Rule
from pipeline.sources.frame import Frame
from pipeline.sources.picture import Picture, View
from pipeline.streams.evidence import Evidence
from sinks.checkpoint import CheckpointError
from sinks.errors import OutputError
from sinks.event import Event
from sinks.evidence.cap import MediaCap
from sinks.evidence.folder import MediaFolder
from sinks.result import FrameResult, Shape, Sink

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunContext:
    """What all of a run's streams share."""

    settings: Settings
    out: Path
    rules: Sequence[Callable[[], Rule]]
    images: bool
    """Whether results keep their pictures for the caller."""
    stop: threading.Event
    hand_over: Callable[[Batch], None]
    taps: Sequence[TapFactory] = ()


class Stream(ABC):
    live: bool

    def __init__(self, job: Job, context: RunContext, cap: MediaCap | None = None) -> None:
        self.record = copy(job.record)
        self.pulse = 0
        """Grows while the source is being read, also when no frame comes of it."""
        self._job = job
        self._context = context
        self._analysis: Analysis | None = None
        self._rulebook = Rulebook(self.record, job.settings, context.rules)
        self._changes: deque[SourceSettings] = deque()
        self._taps: list[Tap] = []
        self._sinks: list[Sink] = []
        self._results: list[FrameResult] = []
        self._needs_pictures = context.images or bool(context.settings.evidence.snapshots)
        self._closing = ExitStack()
        self._media = MediaFolder(context.out, job.record.name, cap)
        self._closing.callback(self._media.close)
        self._evidence = Evidence(
            context.settings.evidence, context.out, self._media, repeatable=not self.live
        )

    def run(self) -> None:
        """Process the source. Its failure becomes its status; only a failure of the outputs is raised."""
        try:
            with self._closing:
                self._process()
        except OutputError as error:
            self.record.status, self.record.error = "interrupted", str(error)
            raise
        except Exception as error:  # One bad source never stops the others.
            expected = isinstance(error, SourceError | DetectorError)
            self.record.status = "failed"
            self.record.error = str(error) if expected else f"{type(error).__name__}: {error}".splitlines()[0]
            log.error("%s: %s", self.record.input, self.record.error)
            log.debug("The failure in full:", exc_info=not expected)
        finally:
            self._hand_over(last=True)

    @abstractmethod
    def _process(self) -> None: ...

    def reconfigure(self, settings: SourceSettings) -> None:
        """Swap a camera's shapes and other rule settings before its next frame. Safe from any thread."""
        self._changes.append(settings)

    def _change(self, settings: SourceSettings) -> None:
        try:
            self._rulebook.change(settings)
        except SourceError as error:
            log.error("%s keeps its earlier shapes: %s", self.record.name, error)
        if self._analysis:
            self._analysis.set_masks(self._masks())
        for tap in self._taps:
            tap.change(self._rulebook.settings, self._rulebook.shapes)

    def _start(self, view: View) -> Analysis:
        """Set up the analysis, rules and taps, which need the picture's size."""
        record, size = self.record, (view.width, view.height)
        self._rulebook.lay_out(size, self.live)
        self._analysis = Analysis(
            self._job.model,
            size,
            self._job.settings.classes,
            self._masks(),
            record.every_frame,
            self.live,
            record.next_track_id,
            self._job.settings.machines,
            record.machines,
        )
        self._closing.callback(self._analysis.cancel)
        self._closing.enter_context(self._open_taps(size, self._rulebook.shapes))
        return self._analysis

    def _new_taps(self, source: TappedSource) -> list[Tap]:
        history = HistoryTap(source, self._context.settings, self._job.model)
        return [history, *(tap for make in self._context.taps if (tap := make(source)))]

    def _open_taps(
        self, size: tuple[int, int], shapes: tuple[Shape, ...], states: Mapping[str, Any] | None = None
    ) -> ExitStack:
        """From the start, or from the `states` of a checkpoint. Returns what closes them."""
        camera = isinstance(self._job.location, Address)
        source = TappedSource(
            self.record.name, self._context.out, self._rulebook.settings, size, shapes, camera
        )
        self._taps = self._new_taps(source)
        if states is not None and any(tap.name not in states for tap in self._taps):
            raise CheckpointError("this run has an output that the earlier one lacked")
        with ExitStack() as opened:
            for tap in self._taps:
                opened.callback(tap.close)
                tap.open(None if states is None else states[tap.name])
            return opened.pop_all()

    def _masks(self) -> list[Polygon]:
        return [shape.points for shape in self._rulebook.shapes if shape.kind == "mask"]

    def _add_sink(self, sink: Sink) -> None:
        self._sinks.append(sink)
        self._closing.callback(sink.close)

    def _push(self, frame: Frame, behind_s: float = 0.0) -> list[Settled]:
        """Analyse the next frame. Returns earlier ones, which are now settled."""
        assert self._analysis is not None
        self.pulse += 1
        while self._changes:
            self._change(self._changes.popleft())
        if frame.picture is not None:
            for tap in self._taps:
                tap.see(frame)
        return self._analysis.push(frame, behind_s)

    def _conclude(self, settled: Settled, picture: Picture | None, news: Sequence[Event] = ()) -> FrameResult:
        """Apply the rules to a settled frame, and write it to this source's own sinks and taps."""
        frame, scene = settled
        result = self._rulebook.apply(frame.index, scene, news)
        result.pixels = picture
        if result.events:  # Also for those stored already, since a crash may have lost their files.
            self._evidence.attach(result)
        for sink in self._sinks:
            sink.write(result)
        for tap in self._taps:
            tap.write(scene, result)
        if not self._context.images:
            result.pixels = None
        # Last, so that a failure above cannot leave a record that counts events which nobody received.
        self._rulebook.count(result, scene)
        return result

    def _hand_over(self, last: bool = False) -> None:
        results, self._results = self._results, []
        self._context.hand_over(Batch(results, copy(self.record), last))
