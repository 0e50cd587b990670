"""Running a file's stream without a store, and going on from any of its batches as if it had been killed."""

import json
import threading
from dataclasses import dataclass, replace
from itertools import count
from types import SimpleNamespace
from unittest.mock import patch

from pipeline.analysis.models import Model
from pipeline.config.settings import Settings, SourceSettings
from pipeline.planning.planner import Job, checked
from pipeline.results.record import SourceRecord
from pipeline.streams import file_stream
from pipeline.streams.stream import RunContext
from tests.footage import ColourDetector

SCENE = {
    "lines": {"gate": [[0, 0.5], [1, 0.5]]},
    "zones": {"left": {"points": [[0, 0.3], [0.5, 0.3], [0.5, 0.9], [0, 0.9]], "dwell_s": 0.5}},
    "traffic": {"interval_s": 5},
    "incidents": {},
}


@dataclass
class Attempt:
    job: Job
    batches: list
    earlier: list
    """The events that were stored before it."""
    detections: int

    @property
    def record(self):
        return self.batches[-1].record

    @property
    def events(self):
        """As they are stored, less their ids."""
        events = (event for batch in self.batches for result in batch.results for event in result.events)
        return self.earlier + [json.loads(event.to_json()) | {"id": None} for event in events]

    @property
    def segments(self):
        return list({row.position: row for batch in self.batches for row in batch.segments}.values())

    def killed_after(self, batch_count):
        return replace(self, batches=self.batches[:batch_count])

    def next_job(self):
        checkpoints = [self.job.checkpoint, *(b.checkpoint for b in self.batches if b.checkpoint is not None)]
        record = SourceRecord.from_data(json.loads(json.dumps(self.record.to_data())))
        return replace(self.job, record=record, checkpoint=checkpoints[-1] or None)


def attempt(
    paths, out, after=None, every=None, outputs=(), rules=(), stop=None, job=None, threads=1, **settings
):
    """Analyse a file or a list of segments, with a checkpoint `every` so many frames."""
    out.mkdir(exist_ok=True)
    detector, joined = ColourDetector(), isinstance(paths, list)
    model, first = Model("colours", "colours", detector, 0.25), paths[0] if joined else paths
    start = settings.pop("start", None)
    run = Settings(**SCENE | settings)
    source = checked(SourceSettings(input=first, start=start).within(run), model, "clip")
    fresh = Job(first, source, model, SourceRecord("clip", str(first), str(first)))
    job = replace(
        after.next_job() if after else fresh,
        **{"model": model, "settings": source, "segments": tuple(paths) if joined else (), "growing": False}
        | (job or {}),
    )
    batches = []
    context = RunContext(run, out, rules, False, stop or threading.Event(), batches.append)
    with (
        patch.object(file_stream, "time", SimpleNamespace(monotonic=count().__next__)),
        patch.object(file_stream, "CHECKPOINT_EVERY_S", every or float("inf")),
    ):
        file_stream.FileStream(job, context, list(outputs), threads, 1).run()
    model.pool.close()
    return Attempt(job, batches, after.events if after else [], detector.calls)
