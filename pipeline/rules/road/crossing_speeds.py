"""Adding a speed to each of a line's crossings."""

from collections.abc import Iterator
from dataclasses import replace

from pipeline.rules.lines import LineRule
from pipeline.rules.protocol import Scene
from pipeline.rules.road.speeds import Speedometer
from sinks.event import Event

_ENOUGH_S = 1.0
_LONGEST_WAIT_S = 3.0


class CrossingSpeeds:
    """A vehicle that has only just come into view is watched a little longer, so its event is that late."""

    def __init__(self, line: LineRule, speedometer: Speedometer) -> None:
        self._line = line
        self._speedometer = speedometer
        self._waiting: list[tuple[float, Event]] = []

    def update(self, scene: Scene) -> Iterator[Event]:
        crossings = self._waiting + [(scene.time_s, event) for event in self._line.update(scene)]
        self._waiting = []
        for found_s, event in crossings:
            assert event.track_id is not None
            speed = self._speedometer.speed(event.track_id)
            gone = scene.last or any(track.track_id == event.track_id for track in scene.ended)
            if (speed and speed.span_s >= _ENOUGH_S) or gone or scene.time_s - found_s > _LONGEST_WAIT_S:
                yield replace(event, data={**event.data, "speed_kmh": speed and round(speed.kmh, 1)})
            else:
                self._waiting.append((found_s, event))
