import numpy as np
import supervision as sv

from pipeline.rules.protocol import Scene
from trackers.tracker import EndedTrack


def events_along(rule, centres, label="car"):
    """A 40-pixel box at each centre in turn, a second apart; None while it is hidden. Then the track ends."""
    events, box = [], None
    for time_s, centre in enumerate(centres):
        boxes = [box := [centre[0] - 20, centre[1] - 20, centre[0] + 20, centre[1] + 20]] if centre else []
        tracks = sv.Detections(
            np.array(boxes, float).reshape(-1, 4),
            tracker_id=np.ones(len(boxes), int),
            data={"class_name": np.array([label] * len(boxes))},
        )
        ended = [EndedTrack(1, label, box, 0, time_s, 0.9)] if time_s == len(centres) - 1 else []
        events += rule.update(Scene(float(time_s), (1000, 1000), tracks, ended))
    return events
