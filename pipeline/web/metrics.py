"""Prometheus metrics, read from the run and the store when they are asked for."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import TypeVar

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from pipeline.analysis.latency import BOUNDS_S, Latency
from pipeline.web.api.sources import state_of
from pipeline.web.console import Console
from pipeline.web.painter import Painter
from sinks.store.outbox import Outbox, remembered

_MOST_FILES = 50
"""Beyond it, files share one series, as thousands of labels would swamp the monitoring."""
_Labels = TypeVar("_Labels", bound=tuple[str, ...])


class Metrics(Collector):
    def __init__(self, console: Console, painter: Painter) -> None:
        self._console = console
        self._painter = painter

    def collect(self) -> Iterator[Metric]:
        yield from self._totals()
        yield from self._cameras()
        yield from self._store()
        yield _family("console_pictures_total", "Live pictures drawn.", "", {(): self._painter.drawn})

    def _totals(self) -> Iterator[Metric]:
        records = self._console.records().values()
        pooled = sum(not record.camera for record in records) > _MOST_FILES
        named = [("(files)" if pooled and not record.camera else record.name, record) for record in records]
        for key, meaning in {
            "frames": "Frames of footage.",
            "detector_frames": "Frames that the detector saw.",
            "dropped_frames": "Frames dropped to stay current.",
        }.items():
            totals: Counter[tuple[str, ...]] = Counter()
            for name, record in named:
                totals[name,] += getattr(record, key)
            yield _family(f"{key}_total", meaning, "source", totals)
        crossings: Counter[tuple[str, ...]] = Counter()
        for name, record in named:
            for line, directions in record.tally.counts.items():
                for way, labels in directions.items():
                    crossings.update({(name, line, way, label): count for label, count in labels.items()})
        yield _family("crossings_total", "Crossings counted.", "source line direction label", crossings)
        states = Counter((state_of(self._console, record),) for record in records)
        yield _family("sources", "Sources in each state.", "state", states)

    def _cameras(self) -> Iterator[Metric]:
        cameras = self._console.cameras
        for key, meaning, read in (
            ("camera_up", "Whether it is connected.", lambda c: c.record.camera["state"] == "online"),
            (
                "camera_overloaded",
                "Whether it is short of CPU.",
                lambda c: c.record.camera.get("overloaded", 0),
            ),
            (
                "reconnects_total",
                "Outages, each followed by reconnecting.",
                lambda c: c.record.camera["outages"],
            ),
            ("frames_per_second", "Frames analysed, over 5 s.", lambda c: c.window.rates()[0]),
            ("detections_per_second", "Frames detected on, over 5 s.", lambda c: c.window.rates()[1]),
            ("visibility_score", "From 0 to 1. Higher is clearer.", lambda c: c.record.sight.score),
        ):
            yield _family(key, meaning, "source", {(name,): read(camera) for name, camera in cameras.items()})
        bands = {(name, camera.record.sight.band): 1 for name, camera in cameras.items()}
        yield _family("visibility_band", "1 for the present band.", "source band", bands)
        health = {(name, state_of(self._console, camera.record)): 1 for name, camera in cameras.items()}
        yield _family("camera_state", "1 for the present state.", "source state", health)

        stages = {
            (name, stage): found for name, c in cameras.items() for stage, found in c.window.stages.items()
        }
        yield _histogram(
            "stage_seconds", "Time for a frame. Total is from its capture.", "source stage", stages
        )
        detectors = {(c.job.record.model,): c.job.model.pool.latency for c in cameras.values()}
        yield _histogram("detector_seconds", "Time for a detection, with its wait.", "model", detectors)

    def _store(self) -> Iterator[Metric]:
        with self._console.store() as store:
            yield _family("events_total", "Events stored.", "", {(): store.last_position()})
            outboxes = {(name,): Outbox(store, name) for name in remembered(store)}

            def age_s(outbox: Outbox) -> float:
                query = "SELECT stored_at FROM events WHERE position = ?"
                stored = outbox.depth() and [
                    store.value(query, (event.position,)) for event in outbox.waiting(1)
                ]
                return max(0.0, time.time() - stored[0]) if stored and stored[0] else 0.0

            for key, meaning, read in (
                ("outbox_depth", "Events that wait for delivery.", Outbox.depth),
                ("outbox_age_seconds", "How long the oldest has waited.", age_s),
                ("outbox_set_aside", "Events that were refused.", Outbox.refused_count),
            ):
                yield _family(
                    key, meaning, "destination", {name: read(box) for name, box in outboxes.items()}
                )


def _family(name: str, meaning: str, labels: str, samples: Mapping[_Labels, float]) -> Metric:
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    family = kind(f"scenewatch_{name}", meaning, labels=labels.split())
    for values, number in samples.items():
        family.add_metric(values, number)
    return family


def _histogram(name: str, meaning: str, labels: str, samples: Mapping[_Labels, Latency]) -> Metric:
    family = HistogramMetricFamily(f"scenewatch_{name}", meaning, labels=labels.split())
    for values, latency in samples.items():
        buckets = zip([*map(str, BOUNDS_S), "+Inf"], accumulate(latency.counts), strict=True)
        family.add_metric(values, list(buckets), latency.total_s)
    return family
