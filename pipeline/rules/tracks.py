"""An event for each track, when it ends."""

from collections.abc import Iterator

from pipeline.rules.protocol import Scene
from sinks.event import Event


class TrackRule:
    def update(self, scene: Scene) -> Iterator[Event]:
        for track in scene.ended:
            data = {"first_s": track.first_s, "last_s": track.last_s, "confidence": track.confidence}
            rounded = {key: round(value, 3) for key, value in data.items()}
            yield Event("track", None, track.track_id, track.label, track.box, rounded)
