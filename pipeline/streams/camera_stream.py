"""A camera as a stream: it stays current, outlives every outage, and carries on from earlier runs."""

import logging
import time
import zlib
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import supervision as sv

from pipeline.analysis.analysis import Settled
from pipeline.config.address import Address
from pipeline.config.settings import SHAPE_KINDS, SourceSettings
from pipeline.config.shapes import are_fractions
from pipeline.errors import SourceError
from pipeline.planning.planner import Job
from pipeline.rules.incidents import endings, with_event
from pipeline.sources.camera.failures import SILENT, LoginError
from pipeline.sources.camera.feed import CameraFeed, Offline, Online
from pipeline.sources.frame import Frame
from pipeline.sources.picture import Picture
from pipeline.streams.load import LoadMeter
from pipeline.streams.stream import RunContext, Stream
from pipeline.streams.window import Window
from sinks.errors import OutputError
from sinks.event import Event, timestamp
from sinks.evidence.cap import MediaCap
from sinks.evidence.recording import Recording
from sinks.result import FrameResult
from sinks.text.mot import MotText

log = logging.getLogger(__name__)

_HAND_OVER_EVERY_S = 0.2
_LATE_FOOTAGE_S = 2.0
"""How long past `--duration` to wait for footage that is on its way."""


class CameraStream(Stream):
    live = True

    def __init__(self, job: Job, context: RunContext, cap: MediaCap) -> None:
        super().__init__(job, context, cap)
        assert isinstance(job.location, Address)
        record, settings = self.record, context.settings
        record.status, record.error = "interrupted", None
        record.camera = {"state": "connecting", "outages": record.camera.get("outages", 0)}
        self._needs_pictures = self._needs_pictures or bool(settings.video)
        self.window = Window()
        still_drawn = set(record.drawn) & set(_drawn_in_pixels(job.settings))
        self._feed = CameraFeed(
            job.location,
            settings.camera_tls,
            self._needs_pictures or record.every_frame,
            self._evidence.new_reel if settings.evidence.clips else None,
            (record.frames, record.duration_s),
            self.size if still_drawn else None,
            known_live=record.last_time is not None,
            on_decoded=self.window.stages["decode"].add,
        )
        self._load = LoadMeter(record.name)
        self._settings = job.settings
        self._greeting: list[Event] = []
        """Waits for the connection's first frame, and so has a picture."""
        self._ends_s: float | None = None
        self._began_at = self._handed_over_at = time.monotonic()

    @property
    def job(self) -> Job:
        return self._job

    @property
    def settings(self) -> SourceSettings:
        """As last given. They hold from the next frame on."""
        return self._settings

    @property
    def size(self) -> tuple[int, int] | None:
        width, height = self.record.width, self.record.height
        return (width, height) if width and height else None

    def reconfigure(self, settings: SourceSettings) -> None:
        self._settings = settings
        super().reconfigure(settings)

    def _change(self, settings: SourceSettings) -> None:
        # Names that never counted are forgotten. Those that are still in use get listed again.
        tally = self.record.tally
        counts = {line: _counted(ways) for line, ways in tally.counts.items()}
        self.record.tally = replace(tally, counts=_counted(counts), entries=_counted(tally.entries))
        try:
            super()._change(settings)
            if self._analysis:
                self.record.drawn = _drawn_in_pixels(self._rulebook.settings)
        except SourceError as error:  # It could not be checked before the picture's size was known.
            self._settings, self.record.tally = self._rulebook.settings, tally
            log.error("%s keeps its old rules: %s", self.record.name, error)

    def _process(self) -> None:
        self._end_incidents()
        try:
            self._watch()
        except OutputError:
            raise
        except Exception:  # A rule or the detector failed. Those who hear only events must learn of it too.
            self._end_incidents()
            self._report_offline("its analysis failed. See the log, and start again.")
            raise
        self._end_incidents()
        self._settle_status()

    def _watch(self) -> None:
        ended = False
        with closing(self._feed.updates()) as updates:
            for update in updates:
                if self._context.stop.is_set() or self._is_over(update):
                    break
                if isinstance(update, Frame):
                    self._analyse(update)
                elif isinstance(update, Online):
                    self._go_online(update)
                elif isinstance(update, Offline):
                    self._go_offline(update)
                    if not self.live:
                        break
                if self._results and time.monotonic() - self._handed_over_at > _HAND_OVER_EVERY_S:
                    self._hand_over()
            else:
                ended = True
            self._flush()
        self.record.complete = ended

    def _settle_status(self) -> None:
        record = self.record
        if self._analysis is None and not record.complete:
            if record.error or not self._context.stop.is_set():
                raise SourceError(f"never connected: {record.error or SILENT}")
            record.status = "ok"
        elif self.live:
            record.status, record.error = "ok", None
        elif not self._context.stop.is_set():
            record.status = "partial" if record.error else "ok"

    def _is_over(self, update: object) -> bool:
        duration_s = self._context.settings.duration
        if duration_s is None:
            return False
        if isinstance(update, Frame):
            if self._ends_s is None:
                self._ends_s, self._began_at = update.time_s + duration_s, time.monotonic()
            return update.time_s >= self._ends_s - 1e-6
        late_s = _LATE_FOOTAGE_S if self.record.camera["state"] != "offline" else 0
        return self.live and time.monotonic() - self._began_at > duration_s + late_s

    def _go_online(self, online: Online) -> None:
        record, view, reel = self.record, online.view, online.reel
        if self._analysis is None:
            if online.finite:  # Like a file's, its footage is counted from its own start.
                self.live, self._ends_s = False, self._context.settings.duration
            self._start(self._feed.view or view)
            self._open_sinks()
            record.drawn = _drawn_in_pixels(self._rulebook.settings)
        if reel:
            self._evidence.cut = lambda time_s, stem: reel.cut(time_s - online.start_s, stem)
        resized = (view.width, view.height) != (record.width, record.height)
        note = f", analysed as {record.width}x{record.height} like before" if resized else ""
        log.info("%s is online: %s, %dx%d%s.", record.name, online.codec, view.width, view.height, note)
        record.error, record.camera = None, record.camera | {"state": "online"}
        data = {"state": "online", "codec": online.codec, "width": view.width, "height": view.height}
        self._greeting = [Event("camera", data=data)]
        self._rulebook.conditions.health = (
            "online"  # So that a fault which outlasted the outage is told again.
        )

    def _go_offline(self, offline: Offline) -> None:
        record, reason = self.record, str(offline.error)
        if reason != record.error or isinstance(offline.error, LoginError):
            retry = f" Next try in {offline.retry_s / 60:.0f} min." if offline.retry_s >= 60 else ""
            log.warning("%s is offline: %s%s", record.name, reason, retry)
        record.error = reason
        if record.camera["state"] != "offline":
            self._flush()
            self._report_offline(reason)
        self._hand_over()

    def _report_offline(self, reason: str) -> None:
        self._load.pause()
        self.record.camera = {"state": "offline", "outages": self.record.camera["outages"] + 1}
        self._announce([Event("camera", data={"state": "offline", "reason": reason})], datetime.now(UTC))

    def _open_sinks(self) -> None:
        settings, out, name = self._context.settings, self._context.out, self.record.name
        if settings.video:
            self._add_sink(Recording(out / f"{name}.mp4", self._media, settings.segment_s, self.live))
        if settings.mot:
            self._add_sink(MotText(out / f"{name}.mot.txt", append=True))

    def _analyse(self, frame: Frame) -> None:
        assert self._analysis is not None
        window, began = self.window, time.perf_counter()
        window.still = frame.picture or window.still
        settled = self._push(frame, self._feed.behind_s)
        window.stages["track"].add(time.perf_counter() - began)
        if not (self._needs_pictures or window.watched):
            frame.picture = None
        self._publish(settled)
        if self.live:
            analysis = self._analysis
            self._load.update(frame.time_s, analysis.detector_frames, analysis.postponed, self._feed.dropped)

    def _flush(self) -> None:
        if self._analysis:
            self._publish(self._analysis.flush())

    def _publish(self, settled: list[Settled]) -> None:
        assert self._analysis is not None
        record = self.record
        for frame, scene in settled:
            greeting, self._greeting = self._greeting, []
            began = time.perf_counter()
            result = self._conclude((frame, scene), frame.picture, greeting)
            self.window.stages["rules"].add(time.perf_counter() - began)
            if frame.captured:
                self.window.stages["total"].add(time.time() - frame.captured.timestamp())
            record.last_time = timestamp(frame.captured) if frame.captured else None
            record.next_track_id = self._analysis.tracker.next_id
            self._add(result, frame.picture)

    def _end_incidents(self) -> None:
        """Those that a crash left open, or that this stop would."""
        record = self.record
        last_seen = datetime.fromisoformat(record.last_time) if record.last_time else None
        if events := list(endings(record.open_incidents, record.duration_s)):
            self._announce(events, last_seen)

    def _announce(self, events: Sequence[Event], moment: datetime | None) -> None:
        """Events that belong to no frame."""
        record = self.record
        stamped, tally = self._rulebook.stamped(events, None, record.duration_s, moment)
        result = FrameResult(
            record.name, None, record.duration_s, record.duration_s, (record.width or 0, record.height or 0),
            _no_tracks(), stamped, tally.counts, tally.occupancy, self._rulebook.shapes,
        )  # fmt: skip
        self._evidence.attach(result)
        self._rulebook.count(result)
        self._add(result, None)

    def _add(self, result: FrameResult, picture: Picture | None) -> None:
        self.window.show(result, picture)
        for event in result.events:
            self.record.open_incidents = with_event(self.record.open_incidents, event)
        self._results.append(result)
        if result.events or self._context.images:
            self._hand_over()

    def _hand_over(self, last: bool = False) -> None:
        record, earlier = self.record, self._job.record
        record.dropped_frames = earlier.dropped_frames + self._feed.dropped
        if self._analysis:
            record.detector_frames = earlier.detector_frames + self._analysis.detector_frames
        self.window.count(record.frames - record.dropped_frames, record.detector_frames)
        load = {"detections_per_s": self._load.detections_per_s, "overloaded": self._load.overloaded}
        record.camera = record.camera | load
        self._handed_over_at = time.monotonic()
        super()._hand_over(last)


def _drawn_in_pixels(settings: SourceSettings) -> tuple[str, ...]:
    drawings = [shape.points for kind in SHAPE_KINDS for shape in getattr(settings, kind).values()]
    if settings.calibration:
        drawings.append([point.pixel for point in settings.calibration.points])
    in_pixels = (repr(points).encode() for points in drawings if not are_fractions(points))
    return tuple(f"{zlib.crc32(text):08x}" for text in in_pixels)


def _counted(totals: dict[str, Any]) -> dict[str, Any]:
    return {name: total for name, total in totals.items() if total}


def _no_tracks() -> sv.Detections:
    empty = sv.Detections.empty()
    return replace(empty, tracker_id=empty.class_id, data={"class_name": []})
