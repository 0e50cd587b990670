"""A file as a stream: no frame is lost, and a later run can continue it.

Results depend only on the footage and settings. So a file is continued by analysing it again from its
start and keeping only the events past the last committed frame, which also rewrites its video whole.
"""

import logging
from collections.abc import Iterable
from contextlib import closing
from copy import copy
from pathlib import Path

from pipeline.engine.analysis import Settled
from pipeline.engine.file_clips import FileClips
from pipeline.engine.pictures import LOOK_AHEAD_BYTES, WaitingPictures
from pipeline.engine.plan import Job
from pipeline.engine.stream import Batch, RunContext, Stream
from pipeline.rules.sight_log import SightLog
from pipeline.rules.tally import Tally
from pipeline.sources.files import ImageFile, VideoFile
from pipeline.sources.frame import Source
from pipeline.sources.inputs import is_image
from sinks.background import InBackground
from sinks.mot import MotText
from sinks.video.writer import AnnotatedImage, AnnotatedVideo

log = logging.getLogger(__name__)

_FRAMES_A_BATCH = 32


def wanted_outputs(job: Job, video: bool, mot: bool) -> list[str]:
    assert isinstance(job.location, Path)
    picture = [".jpg" if is_image(job.location) else ".mp4"] if video else []
    return [job.record.name + suffix for suffix in picture + [".mot.txt"] * mot]


def has_work(job: Job, outputs: Iterable[str], duration_s: float | None, out: Path) -> bool:
    record = job.record
    covered = record.complete or (
        duration_s is not None and record.status == "ok" and record.duration_s >= duration_s - 1e-6
    )
    return not covered or any(name not in record.outputs or not (out / name).exists() for name in outputs)


class FileStream(Stream):
    live = False

    def __init__(self, job: Job, context: RunContext, outputs: list[str], threads: int, sharers: int) -> None:
        """`threads` is this file's share of the cores, and `sharers` how many files run at once."""
        super().__init__(job, context)
        assert isinstance(job.location, Path)
        self._path = job.location
        self._outputs = outputs
        self._threads = threads
        self._committed = job.record
        self._needs_pictures = self._needs_pictures or any(not name.endswith(".txt") for name in outputs)
        self._pictures = WaitingPictures(
            LOOK_AHEAD_BYTES // sharers, lambda: self._open(every_picture=True).frames()
        )
        self._closing.callback(self._pictures.close)
        self.record.frames, self.record.duration_s, self.record.tally = 0, 0.0, Tally()
        self.record.sight = SightLog()
        self.record.status, self.record.error, self.record.complete, self.record.outputs = (
            "interrupted",
            None,
            False,
            (),
        )

    def _open(self, every_picture: bool) -> Source:
        if is_image(self._path):
            return ImageFile(self._path)
        return VideoFile(self._path, every_picture, self._threads, self._job.settings.start)

    def _process(self) -> None:
        record, duration_s = self.record, self._context.settings.duration
        source = self._open(self._needs_pictures or record.every_frame)
        analysis, ended = None, False
        with closing(source.frames()) as frames:
            for frame in frames:
                if self._context.stop.is_set():
                    return  # Tracks stay open, so that a later run gives the same events as an unbroken one.
                if analysis is None:
                    assert frame.picture is not None
                    analysis = self._start(frame.picture.view)
                    self._open_sinks()
                elif (
                    duration_s and frame.time_s >= duration_s - 1e-6 and frame.index >= self._committed.frames
                ):
                    record.stops = tuple(sorted({*record.stops, frame.index}))
                    break
                elif frame.index in record.stops:
                    self._publish(analysis.flush())
                settled = self._push(frame)
                if self._needs_pictures:
                    self._pictures.hold(frame)
                else:
                    frame.picture = None
                self._publish(settled)
            else:
                ended = True
        assert analysis is not None
        # One commit holds the closing events and the stop that explains them.
        self._publish(analysis.flush(), hand_over=False)
        record.complete = ended
        for tap in self._taps:
            tap.finish()
        self._closing.close()
        record.status, record.error = ("partial", source.damage) if source.damage else ("ok", None)
        record.outputs = tuple(
            sorted(
                {
                    *self._outputs,
                    *(self._committed.outputs if record.frames == self._committed.frames else ()),
                }
            )
        )
        if source.damage:
            log.warning("%s: %s.", record.input, source.damage)

    def _open_sinks(self) -> None:
        if not is_image(self._path):
            clips = self._closing.enter_context(closing(FileClips(self._path, self._evidence.new_reel)))
            self._evidence.cut = clips.cut
        for name in self._outputs:
            path = self._context.out / name
            if name.endswith(".mp4"):
                self._add_sink(InBackground(AnnotatedVideo(path, self._threads)))
            else:
                self._add_sink(AnnotatedImage(path) if name.endswith(".jpg") else MotText(path))

    def _publish(self, settled: list[Settled], hand_over: bool = True) -> None:
        assert self._analysis is not None
        self.record.detector_frames = self._analysis.detector_frames
        for frame, scene in settled:
            result = self._conclude(
                (frame, scene), self._pictures.take(frame) if self._needs_pictures else None
            )
            if frame.index >= self._committed.frames:
                self._results.append(result)
            if hand_over and (self._context.images or frame.index % _FRAMES_A_BATCH == 0):
                self._hand_over()

    def _hand_over(self, last: bool = False) -> None:
        if self.record.frames >= self._committed.frames:
            super()._hand_over(last)
        elif last:  # Stopped while catching up: the store stands, but the files are now shorter.
            record = copy(self._committed)
            record.outputs = tuple(set(record.outputs) - set(self._outputs))
            if self.record.status == "failed":
                record.status, record.error = self.record.status, self.record.error
            self._context.hand_over(Batch([], record, last))
