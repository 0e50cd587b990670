"""One source, from its frames to its results. Files and cameras differ in how they start, stop and resume."""

import logging
import threading
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from copy import copy
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from detectors.errors import DetectorError
from pipeline.config.settings import Settings
from pipeline.engine.analysis import Analysis, Settled
from pipeline.engine.evidence import Evidence
from pipeline.engine.plan import Job
from pipeline.engine.record import SourceRecord
from pipeline.errors import SourceError
from pipeline.rules.conditions import ConditionsRule, marked
from pipeline.rules.layout import lay_out
from pipeline.rules.protocol import Rule
from pipeline.rules.tally import Tally
from pipeline.sources.picture import Picture, View
from sinks.errors import OutputError
from sinks.event import Event, timestamp
from sinks.evidence.cap import MediaCap
from sinks.evidence.folder import MediaFolder
from sinks.result import FrameResult, Shape, Sink

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Batch:
    """Results to commit, and the source's record as it stands after them."""

    results: Sequence[FrameResult]
    record: SourceRecord
    last: bool = False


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


class Stream(ABC):
    live: bool

    def __init__(self, job: Job, context: RunContext, cap: MediaCap | None = None) -> None:
        self.record = copy(job.record)
        self._job = job
        self._context = context
        self._analysis: Analysis | None = None
        self._rules: list[Rule] = []
        self._conditions = ConditionsRule()
        self._shapes: tuple[Shape, ...] = ()
        self._sinks: list[Sink] = []
        self._results: list[FrameResult] = []
        self._needs_pictures = context.images or bool(context.settings.evidence.snapshots)
        self._closing = ExitStack()
        self._media = MediaFolder(context.out, job.record.name, cap)
        self._closing.callback(self._media.close)
        self._evidence = Evidence(context.settings.evidence, context.out, self._media)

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

    def _start(self, view: View) -> Analysis:
        """Set up the analysis and rules, which need the picture's size."""
        record, settings, size = self.record, self._job.settings, (view.width, view.height)
        layout = lay_out(record.name, settings, size)
        self._rules = [self._conditions, *layout.rules, *(make() for make in self._context.rules)]
        self._shapes = layout.shapes
        record.width, record.height = size
        record.tally = record.tally.listing(dict(layout.directions), settings.zones)
        masks = [shape.points for shape in layout.shapes if shape.kind == "mask"]
        self._analysis = Analysis(
            self._job.model,
            size,
            settings.classes,
            masks,
            record.every_frame,
            self.live,
            record.next_track_id,
        )
        self._closing.callback(self._analysis.cancel)
        return self._analysis

    def _add_sink(self, sink: Sink) -> None:
        self._sinks.append(sink)
        self._closing.callback(sink.close)

    def _conclude(self, settled: Settled, picture: Picture | None, news: Sequence[Event] = ()) -> FrameResult:
        """Apply the rules to a settled frame, and write it to this source's own sinks."""
        (frame, scene), record = settled, self.record
        now = scene.conditions
        found = [marked(event, now) for rule in self._rules for event in rule.update(scene) or ()]
        events, tally = self._stamped([*news, *found], frame.index, frame.time_s, frame.captured)
        result = FrameResult(
            record.name, frame.index, frame.time_s, frame.end_s, scene.size, scene.tracks, events,
            tally.counts, tally.occupancy, self._shapes, picture, now.band, now.score, now.health,
        )  # fmt: skip
        if events and frame.index >= self._job.record.frames:  # Earlier frames' events are stored already.
            self._evidence.attach(result)
        for sink in self._sinks:
            sink.write(result)
        if not self._context.images:
            result.pixels = None
        # Last, so that a failure above cannot leave a record that counts events which nobody received.
        record.frames, record.duration_s, record.tally = frame.index + 1, frame.end_s, tally
        self._log_sight(events)
        if (now.score, now.view) != (record.sight.score, record.sight.view):
            record.sight = replace(record.sight, score=now.score, view=now.view)
        return result

    def _log_sight(self, events: Iterable[Event]) -> None:
        for event in events:
            self.record.sight = self.record.sight.plus(event)

    def _stamped(
        self, events: Iterable[Event], frame: int | None, media_s: float, captured: datetime | None
    ) -> tuple[list[Event], Tally]:
        """The events with their ids, place and time, and the totals after them."""
        stamped = [
            replace(
                event,
                id=str(uuid.uuid4()),
                source=self.record.name,
                time=timestamp(captured) if captured else None,
                media_s=round(media_s, 3),
                frame=frame,
                box=None if event.box is None else [round(float(value)) for value in event.box],
            )
            for event in events
        ]
        tally = self.record.tally
        for event in stamped:
            event.to_json()  # One that cannot be stored must fail its own source, not the shared commit.
            tally = tally.plus(event)
        return stamped, tally

    def _hand_over(self, last: bool = False) -> None:
        results, self._results = self._results, []
        self._context.hand_over(Batch(results, copy(self.record), last))
