"""A line's flow, occupancy and mean speed for each interval, with how well the camera saw meanwhile."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from pipeline.rules.lines import LineRule
from pipeline.rules.protocol import LONGEST_FRAME_S, Rule, Scene
from sinks.event import Event, timestamp

_SAMPLE_EVERY_S = 0.075
_MOST_EMPTY_INTERVALS = 1440
"""A longer outage is reported in one piece."""
_SHORTEST_S = 0.001
_SHORTEST_RATED_S = 0.5
_MOSTLY = 0.9


@dataclass(slots=True)
class _Figures:
    count: int = 0
    occupied_s: float = 0.0
    speeds: int = 0
    total_kmh: float = 0.0


@dataclass(slots=True)
class _Interval:
    start_s: float
    due_s: float
    epoch_s: float | None
    """The Unix time of the footage's second 0, where that is known."""
    start: float | None
    """Unix time."""
    figures: dict[tuple[str, str], _Figures] = field(default_factory=lambda: defaultdict(_Figures))
    """By direction and label."""
    occupied_s: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    bands_s: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    score_s: float = 0.0
    blind_s: float = 0.0
    moved: bool = False


class TrafficRule:
    """Passes on the crossings of `counter`, and adds up the same events, so that the two always agree."""

    def __init__(self, line: LineRule, counter: Rule, interval_s: float, calibrated: bool) -> None:
        self._line = line
        self._counter = counter
        self._interval_s = interval_s
        self._calibrated = calibrated
        self._interval: _Interval | None = None
        self._reached_s: float | None = None
        """How far time is accounted for."""
        self._sampled: Scene | None = None
        """It stands for the time until the next sample. None across a break in the footage."""
        self._covering: set[tuple[str, str]] = set()
        self._shown_until_s = 0.0
        self._last_end: float | None = None

    def update(self, scene: Scene) -> Iterator[Event]:
        now, sampled = scene.time_s, self._sampled
        if sampled and now - self._shown_until_s > LONGEST_FRAME_S:
            yield from self._pass_time(scene, self._shown_until_s)
            sampled = self._sampled = None
        self._shown_until_s = max(now, scene.end_s or now)
        crossings = list(self._counter.update(scene))
        if crossings or scene.last or sampled is None or now - sampled.time_s >= _SAMPLE_EVERY_S:
            yield from self._pass_time(scene, now)
            self._sampled, self._covering = scene, self._line.covering(scene)
        for crossing in crossings:
            self._count(scene, crossing)
            yield crossing
        if scene.last:
            yield from self._pass_time(scene, self._shown_until_s)
            yield from self._close()
            self._sampled = None

    def _count(self, scene: Scene, crossing: Event) -> None:
        figures = self._open(scene).figures[crossing.data["direction"], crossing.label or ""]
        figures.count += 1
        if (speed_kmh := crossing.data.get("speed_kmh")) is not None:
            figures.speeds, figures.total_kmh = figures.speeds + 1, figures.total_kmh + speed_kmh

    def _pass_time(self, scene: Scene, until_s: float) -> Iterator[Event]:
        if self._reached_s is None:
            self._reached_s = until_s
        while until_s - self._reached_s > 1e-9:
            interval = self._open(scene)
            if (empty := (until_s - interval.due_s) // self._interval_s) > _MOST_EMPTY_INTERVALS:
                interval.due_s += empty * self._interval_s
            end_s = min(until_s, interval.due_s)
            if self._sampled:
                self._observe(interval, self._sampled, end_s - self._reached_s)
            self._reached_s = end_s
            if interval.due_s - end_s < _SHORTEST_S:
                yield from self._close()

    def _observe(self, interval: _Interval, sampled: Scene, seconds: float) -> None:
        conditions = sampled.conditions
        interval.bands_s[conditions.band] += seconds
        interval.score_s += conditions.score * seconds
        interval.blind_s += 0.0 if conditions.can_see else seconds
        interval.moved |= conditions.moved
        for key in self._covering:
            interval.figures[key].occupied_s += seconds
        for direction in {direction for direction, _ in self._covering}:
            interval.occupied_s[direction] += seconds

    def _open(self, scene: Scene) -> _Interval:
        """Intervals end on the clock's round times, or on the footage's where there is no clock."""
        if self._interval is None:
            start_s = self._reached_s or 0.0
            epoch_s = scene.captured.timestamp() - scene.time_s if scene.captured else None
            left_s = self._interval_s - (start_s + (epoch_s or 0.0)) % self._interval_s
            # A camera's clock wanders a little, which must leave no sliver of an interval, nor a gap.
            wander_s, start = min(0.5, 0.1 * self._interval_s), None if epoch_s is None else epoch_s + start_s
            if start and self._last_end and abs(start - self._last_end) < wander_s:
                start = self._last_end
            due_s = start_s + left_s + (self._interval_s if left_s < wander_s else 0)
            self._interval = _Interval(start_s, due_s, epoch_s, start)
        return self._interval

    def _close(self) -> Iterator[Event]:
        interval, self._interval = self._interval, None
        if interval is None:
            return
        observed_s = sum(interval.bands_s.values())
        end_s = self._reached_s or 0.0
        self._last_end = None if interval.epoch_s is None else interval.epoch_s + end_s
        shared = {"start": _clock(interval.start), "end": _clock(self._last_end)}
        shared |= _circumstances(interval, end_s, observed_s)
        # A rate over time in which the camera was mostly blind would pass for an empty road.
        rated = observed_s >= _SHORTEST_RATED_S and interval.blind_s < observed_s / 2
        for direction in self._line.directions:
            labels = sorted(label for way, label in interval.figures if way == direction)
            for label in labels or [""]:
                figures = interval.figures[direction, label]
                rates = {
                    "flow_per_h": round(3600 * figures.count / observed_s, 1),
                    "occupancy": round(figures.occupied_s / observed_s, 4),
                    "direction_occupancy": round(interval.occupied_s[direction] / observed_s, 4),
                } if rated else dict.fromkeys(("flow_per_h", "occupancy", "direction_occupancy"))  # fmt: skip
                data = {"direction": direction, "count": figures.count, **rates}
                if self._calibrated:
                    data["mean_speed_kmh"] = (
                        round(figures.total_kmh / figures.speeds, 1) if figures.speeds else None
                    )
                yield Event("traffic", self._line.name, label=label or None, data=data | shared)


def _clock(unix_s: float | None) -> str | None:
    return None if unix_s is None else timestamp(datetime.fromtimestamp(round(unix_s, 3), UTC))


def _circumstances(interval: _Interval, end_s: float, observed_s: float) -> dict[str, Any]:
    duration_s = end_s - interval.start_s
    return {
        "start_s": round(interval.start_s, 3),
        "end_s": round(end_s, 3),
        "observed_s": round(observed_s, 3),
        "blind_s": round(interval.blind_s, 3),
        "offline_s": round(max(0.0, duration_s - observed_s), 3),
        "could_see": observed_s - interval.blind_s >= _MOSTLY * duration_s,
        "visibility": max(interval.bands_s, key=interval.bands_s.__getitem__, default="unknown"),
        "visibility_score": round(interval.score_s / observed_s, 3) if observed_s else None,
    } | ({"camera_moved": True} if interval.moved else {})
