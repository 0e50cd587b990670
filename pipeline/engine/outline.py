"""All that is settled before a run writes anything: its inputs, models and jobs."""

import logging
from contextlib import ExitStack
from pathlib import Path

from detectors.protocol import Detector
from pipeline.analysis.models import Models
from pipeline.batch.file_queue import work_of
from pipeline.batch.transports.choosing import choose, for_planning
from pipeline.batch.transports.demand import Demand
from pipeline.batch.transports.protocol import Transport
from pipeline.batch.watch import check_watched
from pipeline.config.address import Address
from pipeline.config.settings import Settings
from pipeline.errors import UsageError
from pipeline.planning.inputs import find_inputs
from pipeline.planning.out_folder import chosen_folder
from pipeline.planning.planner import Planner
from pipeline.results.record import SourceRecord
from pipeline.sources.skipped import Skipped
from pipeline.streams.stream import RunContext
from sinks.store import STORE_NAME, Store

log = logging.getLogger(__name__)


class Outline:
    """Made in two steps, between which a run claims a folder that it continues."""

    def __init__(self, settings: Settings, config: Path | None) -> None:
        self.skipped = Skipped()
        self._settings = settings
        self._inputs = find_inputs(settings, self.skipped)
        self.has_cameras = any(isinstance(found.location, Address) for found in self._inputs)
        if self.has_cameras and settings.ray:
            raise UsageError(
                "--ray is for files. To spread cameras over machines, run some on each: see docs/scaling.md."
            )
        self.out = chosen_folder(settings, self._inputs, config)
        self.continues = self.out is not None and (self.out / STORE_NAME).exists()

    def plan(self, store: Store | None, detector: Detector | None, resources: ExitStack) -> None:
        settings, inputs = self._settings, self._inputs
        self.earlier = earlier = [SourceRecord.from_data(data) for data in store.records()] if store else []
        if settings.ray:
            from pipeline.batch.transports.ray_cluster import connected

            resources.enter_context(connected(settings.ray, self.out or Path()))
        default = earlier[0].model if earlier else None
        self.models = Models(for_planning(settings), detector, default, not (earlier or self.has_cameras))
        resources.callback(self.models.close)
        self.planner = planner = Planner(settings, self.models, earlier, store, self.out)
        if settings.watch:  # Files become jobs only once they have settled.
            check_watched(inputs, planner)
            inputs = [found for found in inputs if isinstance(found.location, Address)]
        planner.name(inputs)
        self.jobs = [job for found in inputs for job in planner.jobs(found)]
        self.cameras = [job for job in self.jobs if isinstance(job.location, Address)]
        self.files = [job for job in self.jobs if not isinstance(job.location, Address)]
        sources = settings.sources if settings.watch else [job.settings for job in self.files or self.jobs]
        for source in settings.sources if settings.watch else ():
            planner.check(source, source.name or "a watched source")
        self.used = {source.model: self.models.get(source.model) for source in sources}
        planner.warn_of_mixing(self._inputs)
        self._inputs = []
        for line in self.skipped.lines():
            log.info("%s", line)

    def transport(self, context: RunContext) -> Transport:
        files = self.files
        count = len(work_of(files, bool(context.settings.video), context)) or len(files)
        alone = len(self.jobs) == 1 and len(self.jobs[0].segments) <= 1 and not self._settings.watch
        demand = Demand(context, self.models, self.used, count or None, alone, self.has_cameras)
        return choose(demand)
