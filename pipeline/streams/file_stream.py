"""A file, or a camera's segments, as a stream: no frame is lost, and a later run can continue it.

Results depend only on the footage and settings. So a source is continued by analysing it again from its
last checkpoint, or else from its start, and keeping only the events past the last committed frame.
"""

import logging
import math
import time
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from copy import copy
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from pipeline.analysis.analysis import Settled
from pipeline.checkpoint.catch_up import catch_up
from pipeline.checkpoint.saved import Saved, proof_of
from pipeline.planning import joining
from pipeline.planning.planner import Job
from pipeline.results.batch import Batch
from pipeline.results.record import SourceRecord
from pipeline.results.taps import Tap, TappedSource
from pipeline.rules.incidents import endings, with_event
from pipeline.rules.sight_log import SightLog
from pipeline.rules.tally import Tally
from pipeline.sources.files import ImageFile, Reach
from pipeline.sources.footage import Footage, Place
from pipeline.sources.frame import Frame
from pipeline.sources.inputs import is_image
from pipeline.sources.picture import View
from pipeline.streams.file_outputs import EvidenceTap, ImageTap, MotTap, VideoTap
from pipeline.streams.pictures import LOOK_AHEAD_BYTES, WaitingPictures
from pipeline.streams.stream import RunContext, Stream
from sinks.checkpoint import CheckpointError
from sinks.event import Event
from sinks.store.database import Segment

log = logging.getLogger(__name__)

CHECKPOINT_EVERY_S = 4.0
"""Of work, not of footage."""
_FRAMES_A_BATCH = 32

Frames = Generator[Frame, None, None]


@cache
def _suggest_timezone() -> None:
    log.info("The footage states local times. With --timezone, such as Europe/Berlin, events get a time.")


class _StoppedError(Exception):
    """The run was stopped on the way back to a checkpoint."""


class FileStream(Stream):
    live = False

    def __init__(self, job: Job, context: RunContext, outputs: list[str], threads: int, sharers: int) -> None:
        """`threads` is this file's share of the cores, and `sharers` how many files run at once."""
        super().__init__(job, context)
        assert isinstance(job.location, Path)
        self._path = job.location
        self._outputs = outputs
        self._threads = threads
        self._room = LOOK_AHEAD_BYTES // sharers
        self._needs_pictures = self._needs_pictures or any(not name.endswith(".txt") for name in outputs)
        self._footage = self._new_footage(self._needs_pictures or job.record.every_frame)
        if job.segments:  # Should a segment crash the decoder, the last record says which.
            self._footage.report, self._footage.before_opening = self._note_segment, self._hand_over
        self._since: tuple[Place | None, Reach] = None, "seek"
        self._pictures = self._new_pictures()
        self._closing.callback(lambda: self._pictures.close())
        self._catching_up = False
        self._next_index = 0
        self._latest: Frame | None = None
        """The last frame that is decoded whatever the outputs, with its picture."""
        self._saved_at: float | None = time.monotonic()
        """None where this source's state cannot be saved."""
        self._checkpoint: bytes | None = None
        self._segments: list[Segment] = []
        self._news: list[Event] = []

        self._committed, record = job.record, self.record
        record.frames, record.duration_s, record.tally, record.sight = 0, 0.0, Tally(), SightLog()
        record.detector_frames, record.next_track_id = 0, 1
        record.status, record.error, record.complete, record.outputs = "interrupted", None, False, ()

    def _process(self) -> None:
        record, limit_s = self.record, (self._context.settings.duration or math.inf) - 1e-6
        with suppress(_StoppedError), closing(self._resumed() or self._from_start()) as frames:
            for frame in frames:
                if self._context.stop.is_set():
                    self._save()  # Tracks stay open, so that a later run gives an unbroken one's events.
                    return
                if self._analysis is None:
                    view = (
                        frame.picture.view if frame.picture else View(record.width or 0, record.height or 0)
                    )
                    self._start(view).detector_frames = record.detector_frames
                elif frame.time_s >= limit_s and frame.index >= self._committed.frames:
                    self._end(complete=False)
                    return
                elif frame.after_break or frame.index in record.stops:
                    self._publish(self._analysis.flush())
                self._analyse(frame)
            if self._job.growing:
                self._save()
                self._close()
            else:
                self._end(complete=True)

    def _analyse(self, frame: Frame) -> None:
        settled = self._push(frame)
        self._next_index = frame.index + 1
        if not frame.optional:
            self._latest = Frame(
                frame.index, frame.time_s, frame.end_s, frame.picture, bookmark=frame.bookmark
            )
        self._hold(frame)
        self._publish(settled)
        if self._saved_at is not None and time.monotonic() - self._saved_at >= CHECKPOINT_EVERY_S:
            self._save()
            self._hand_over()

    def _end(self, complete: bool) -> None:
        """End all tracks. One commit holds the closing events, and the stop that explains them."""
        record, joined = self.record, bool(self._job.segments)
        if self._analysis:
            self._publish(self._analysis.flush(), hand_over=False)
        if joined or not complete:
            record.stops = tuple(sorted({*record.stops, self._next_index}))
        if joined:
            self._save(Place(copy(self._footage.progress)) if complete else None)
        elif complete:
            self._checkpoint = b""
        for tap in self._taps:
            tap.finish()
        self._close()
        record.complete = complete

    def _close(self) -> None:
        self._closing.close()
        record, damage, earlier = self.record, self._footage.damage, self._committed
        record.status, record.error = ("partial", damage) if damage else ("ok", None)
        record.outputs = tuple(
            sorted({*self._outputs, *(earlier.outputs * (record.frames == earlier.frames))})
        )
        if (stated := self._footage.progress.stated) and not (stated.tzinfo or self._job.settings.start):
            _suggest_timezone()
        if damage and damage != earlier.error:
            log.warning("%s: %s.", record.input, damage)

    def _from_start(self) -> Frames:
        if is_image(self._path):
            return ImageFile(self._path).frames()
        if self._job.checkpoint or self._committed.outputs:
            self._checkpoint = b""  # Which is committed at once, and with it that the outputs are not whole.
        self._pictures = self._new_pictures()
        if gone := joining.first_gone(self._committed, self._job.segments):
            self._carry_on(gone)
        return self._footage.frames(*self._since)

    def _carry_on(self, gone: Path) -> None:
        """Go on as a restarted camera does, since recorders delete their oldest segments."""
        record, committed = self.record, self._committed
        log.warning(
            "%s goes on from %.1f s with new tracks, as it has no usable checkpoint and %s is gone.",
            record.input, committed.duration_s, gone,
        )  # fmt: skip
        self._take_totals(committed)
        record.next_track_id, self._next_index = committed.next_track_id, committed.frames
        self._news = list(endings(committed.open_incidents, committed.duration_s))
        self._since = joining.place_after(committed, self._job.segments, self._start_time()), "seek"
        for name in self._outputs:  # They are begun anew.
            earlier, aside = self._context.out / name, self._media.path / f"until-{committed.frames}-{name}"
            if earlier.exists() and not aside.exists():
                self._media.admit(earlier, aside)

    def _take_totals(self, earlier: SourceRecord) -> None:
        for name in ("frames", "detector_frames", "duration_s", "width", "height", "tally", "sight"):
            setattr(self.record, name, getattr(earlier, name))

    def _resumed(self) -> Frames | None:
        """The frames after the checkpoint, with everything as it was then. None if there is no going back."""
        if not self._job.checkpoint:
            return None
        try:
            saved = Saved.unpack(self._job.checkpoint, self._made_with(), self._outside())
            earlier = saved.rules.record
            with self._open_taps((earlier.width, earlier.height), saved.rules.shapes, saved.taps) as taps:
                self._catching_up = True
                frames, place, reach = catch_up(self._footage, saved, lambda: self._new_viewer(saved))
                self._closing.enter_context(taps.pop_all())
        except CheckpointError as error:
            log.info(
                "%s is analysed again from its start, past its checkpoint: %s.", self.record.input, error
            )
            return None
        finally:
            self._catching_up = False
        self._since, self._next_index = (place, reach), saved.next_index
        self._analysis, self._rulebook = saved.analysis, saved.rules
        self._closing.callback(saved.analysis.cancel)
        self._take_totals(earlier)
        self._rulebook.record, self._saved_at = self.record, time.monotonic()
        if not self._job.segments:
            log.info("%s continues from %.1f s.", self.record.input, earlier.duration_s)
        return frames

    def _new_viewer(self, saved: Saved) -> Callable[[Frame], None]:
        self._pictures = self._new_pictures()

        def view(frame: Frame) -> None:
            self._latest = self._latest if frame.optional else frame
            if waiting := saved.analysis.see_again(frame):
                self._hold(waiting)

        return view

    def _save(self, ending: Place | None = None) -> None:
        """Make a checkpoint, which goes with the next batch."""
        analysis, latest = self._analysis, self._latest
        if analysis is None or latest is None or latest.bookmark is None or self._saved_at is None:
            return
        first = min((latest, *list(analysis.waiting)[:1]), key=lambda frame: frame.index)
        assert isinstance(first.bookmark, Place)
        taps = {tap.name: tap.checkpoint() for tap in self._taps}
        saved = Saved(
            first.bookmark, ending, self._next_index, proof_of(latest),
            analysis.without_pictures(), self._rulebook, taps,
        )  # fmt: skip
        try:
            self._checkpoint, self._saved_at = (
                saved.pack(self._made_with(), self._outside()),
                time.monotonic(),
            )
        except CheckpointError as error:
            log.info("If %s is interrupted, it starts over: %s.", self.record.input, error)
            self._checkpoint, self._saved_at = b"", None

    def _made_with(self) -> dict[str, object]:
        parts = {
            key: part for key, part in self.record.fingerprint.items() if key not in ("content", "stamp")
        }
        return parts | {"every_frame": self.record.every_frame, "own_rules": len(self._context.rules)}

    def _outside(self) -> list[object]:
        return [self._job.model, self._job.model.pool, self._job.settings]

    def _new_footage(self, every_picture: bool) -> Footage:
        paths, settings = self._job.segments or [self._path], self._job.settings
        start, skipped = self._start_time(), dict(self.record.skipped)
        footage = Footage(paths, every_picture, self._threads, start, settings.tzinfo, self._beat, skipped)
        footage.limits = joining.limits(self.record, self._job.segments)
        return footage

    def _start_time(self) -> datetime | None:
        return self._job.settings.start and self._job.settings.start.astimezone(UTC)

    def _new_pictures(self) -> WaitingPictures:
        def decode_again() -> Frames:
            if is_image(self._path):
                return ImageFile(self._path).frames()
            return self._new_footage(every_picture=True).frames(*self._since)

        return WaitingPictures(self._room, decode_again)

    def _new_taps(self, source: TappedSource) -> list[Tap]:
        # From here on, outputs that were whole are being written again.
        kept = tuple(name for name in self._committed.outputs if name not in self._outputs)
        self._committed = replace(self._committed, outputs=kept)
        taps: list[Tap] = [EvidenceTap(self._evidence, self._media, self._footage, self._beat)]
        for name in self._outputs:
            path = self._context.out / name
            if name.endswith(".mp4"):
                taps.append(VideoTap(path, self._threads, self._next_s))
            else:
                taps.append(ImageTap(path) if name.endswith(".jpg") else MotTap(path))
        return taps + super()._new_taps(source)

    def _next_s(self) -> float | None:
        return self._analysis.waiting[0].time_s if self._analysis and self._analysis.waiting else None

    def _beat(self) -> None:
        self.pulse += 1
        if self._catching_up and self._context.stop.is_set():
            raise _StoppedError

    def _note_segment(self, position: int, media_s: float, problem: str | None) -> None:
        path = self._job.segments[position]
        self._segments.append(joining.segment(self.record.name, position, path, media_s, problem))

    def _hold(self, frame: Frame) -> None:
        if self._needs_pictures:
            self._pictures.hold(frame)
        else:
            frame.picture = None

    def _publish(self, settled: list[Settled], hand_over: bool = True) -> None:
        assert self._analysis is not None
        record, committed = self.record, self._committed
        record.detector_frames = self._analysis.detector_frames
        for frame, scene in settled:
            picture = self._pictures.take(frame) if self._needs_pictures else None
            news, self._news = self._news, []
            result = self._conclude((frame, scene), picture, news)
            if frame.index >= committed.frames:
                self._results.append(result)
                for event in result.events if self._job.segments else ():
                    record.open_incidents = with_event(record.open_incidents, event)
            elif record.frames == committed.frames:
                # Another version may have seen other things. Counts stay the sums of the stored events.
                record.tally, record.sight = committed.tally, committed.sight
            if hand_over and (self._context.images or frame.index % _FRAMES_A_BATCH == 0):
                self._hand_over()

    def _hand_over(self, last: bool = False) -> None:
        record = copy(self.record)
        if self._job.segments:
            progress = self._footage.progress
            record.next_track_id = self._analysis.tracker.next_id if self._analysis else record.next_track_id
            record.segments = max(progress.position, self._committed.segments)
            begun = (entry for entry in reversed(progress.offsets) if entry[1] < record.duration_s)
            record.last_segment = next(begun, self._committed.last_segment)
        if record.frames < self._committed.frames:  # Still catching up, so what is stored stands.
            record = copy(self._committed)
            if self.record.status == "failed":
                record.status, record.error = self.record.status, self.record.error
        results, checkpoint, segments = self._results, self._checkpoint, self._segments
        self._results, self._checkpoint, self._segments = [], None, []
        self._context.hand_over(Batch(results, record, last, checkpoint, segments))
