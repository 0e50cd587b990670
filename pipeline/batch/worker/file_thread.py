"""One file in a worker: fetched, identified, and measured or analysed."""

import math
import statistics
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from detectors.errors import DetectorError
from pipeline.analysis.models import Model
from pipeline.batch.messages import Brief, Ended, Failure, Measured, Message, Task
from pipeline.batch.worker.lengths import stated_length_s
from pipeline.batch.worker.shipping import Shipper
from pipeline.config.address import Address
from pipeline.errors import SourceError
from pipeline.planning import fingerprint
from pipeline.planning.planner import Job
from pipeline.results.batch import Batch
from pipeline.sources.inputs import File
from pipeline.sources.object_store import StoredObject
from pipeline.streams.file_stream import FileStream
from sinks.errors import OutputError

_MEASURED_AFTER_S = 0.5
_MOST_MEASURED = 100


class FileThread(threading.Thread):
    def __init__(
        self,
        task: Task,
        brief: Brief,
        model: Callable[[str | None], Model],
        post: Callable[..., None],
        remote: bool,
    ) -> None:
        super().__init__(name="source", daemon=True)
        self.stop = threading.Event()
        self._task = task
        self._brief = brief
        self._model = model
        self._post = post
        self._remote = remote
        self._stream: FileStream | None = None
        self._is_reading = False
        self._pulse = 0
        self._still_s = self._busy_s = 0.0

    def run(self) -> None:
        job, ended = self._task.job, Ended(self._task.job.record.name)
        assert not isinstance(job.location, Address)
        try:
            if self._task.outputs is None:
                self._is_reading = True
                self._post(Measured(ended.name, self._length_s(job, job.location)))
            else:
                job = replace(job, model=self._same_model(job))
                ended = replace(ended, runtime=job.model.runtime)
                with ExitStack() as scratch:
                    self._analyse(job, self._task.outputs, scratch)
        except SourceError as error:
            ended = replace(ended, error=str(error))
        except (OutputError, DetectorError) as error:
            self._post(Failure(OutputError(str(error))))
        except Exception:
            self._post(Failure(RuntimeError(traceback.format_exc())))
        finally:
            self._post(replace(ended, busy_s=self._busy_s))

    def still_for(self, elapsed_s: float) -> float:
        """For how long nothing has been read, given the time since the last call."""
        pulse = self._stream.pulse if self._stream else 0
        if pulse != self._pulse or not self._is_reading or self._waits_for_another_thread():
            self._pulse, self._still_s = pulse, 0.0
        else:
            self._still_s += elapsed_s
        return self._still_s

    def abandon(self) -> None:
        """If it ever wakes, it ends unheard."""
        self._post = lambda *_: None
        self.stop.set()

    def _waits_for_another_thread(self) -> bool:
        """Such as a slow detector, the encoder or a download."""
        frame = sys._current_frames().get(self.ident or 0)
        return frame is None or frame.f_globals["__name__"] == threading.__name__

    def _length_s(self, job: Job, file: File) -> float:
        """That of many segments is judged from some."""
        files = job.segments[:: math.ceil(len(job.segments) / _MOST_MEASURED)] if job.segments else (file,)
        return statistics.fmean(map(stated_length_s, files)) * (len(job.segments) or 1)

    def _same_model(self, job: Job) -> Model:
        model = self._model(job.settings.model)
        if model.digest != job.model.digest:
            raise DetectorError(
                f"A worker found other weights for {job.model.name} than the run began with. "
                "Give every machine the same ones, and leave them unchanged during a run."
            )
        return model

    def _analyse(self, job: Job, outputs: list[str], scratch: ExitStack) -> None:
        file, length_s, segment = job.location, self._task.length_s, -1

        def new_folder() -> Path:
            return Path(scratch.enter_context(tempfile.TemporaryDirectory(prefix="scenewatch-")))

        def hand_over(message: Message) -> None:
            nonlocal length_s, segment
            # Only a progress bar wants the length, and a short clip is not worth opening twice.
            if length_s is None and not job.segments and time.monotonic() - began_at > _MEASURED_AFTER_S:
                length_s = stated_length_s(path)
                self._post(Measured(job.record.name, length_s))
            sure = isinstance(message, Batch) and self._task.careful and message.record.segments != segment
            segment = message.record.segments if isinstance(message, Batch) else segment
            self._post(message if self._task.every_result else _with_few_results(message), sure)

        assert not isinstance(file, Address)
        path = file.download(new_folder()) if isinstance(file, StoredObject) else file
        self._is_reading, began_at = True, time.monotonic()
        job = job if job.segments else _identified(job, file, path)
        context = replace(self._brief.context, stop=self.stop, hand_over=hand_over)
        if self._remote:
            shipper = Shipper(new_folder(), self._task.belongings, hand_over)
            context = replace(context, out=shipper.folder, hand_over=shipper.hand_over)
        self._stream = FileStream(job, context, outputs, self._brief.codec_threads, self._brief.slots)
        self._stream.run()
        self._is_reading, self._busy_s = False, time.monotonic() - began_at


def _with_few_results(message: Message) -> Message:
    """A batch keeps those with events, and the newest."""
    if not isinstance(message, Batch):
        return message
    with_events = [result for result in message.results[:-1] if result.events]
    return replace(message, results=[*with_events, *message.results[-1:]])


def _identified(job: Job, file: File, path: Path) -> Job:
    """The job for the local `path`, with a record that says what the file held."""
    stamp, content, record = fingerprint.stamp(file), fingerprint.content(path), job.record
    if content is None:  # The stream will say why it cannot be read.
        return replace(job, location=path)
    if not (path.is_file() or path.is_dir()):
        raise SourceError("a pipe or device is not a file. Save its video to a file first.")
    if record.frames and content != record.fingerprint.get("content", content):
        raise SourceError("its content changed during the run. Run again once nothing writes to it.")
    known = record.fingerprint | {"content": content, "stamp": stamp}
    return replace(job, location=path, record=replace(record, fingerprint=known))
