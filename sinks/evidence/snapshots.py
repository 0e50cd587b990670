"""The picture of an event: its frame, with its rule and its object marked and nothing else."""

from dataclasses import replace

import numpy as np
import supervision as sv

from sinks.event import Event
from sinks.result import FrameResult
from sinks.video.writer import annotated_jpeg


def snapshot_jpeg(result: FrameResult, event: Event) -> bytes:
    tracks = result.detections
    if event.track_id is not None:
        involved = tracks[
            np.isin(np.asarray(tracks.tracker_id), [event.track_id, event.data.get("other_track_id", -1)])
        ]
        assert isinstance(involved, sv.Detections)
        tracks = involved
        if not len(tracks) and event.box is not None:  # Its track has ended: mark where it was last seen.
            tracks = sv.Detections(
                np.array([event.box], np.float32),
                tracker_id=np.array([event.track_id]),
                data={"class_name": np.array([event.label or ""])},
            )
    shapes = [shape for shape in result.shapes if shape.name == event.rule]
    return annotated_jpeg(replace(result, detections=tracks, shapes=shapes, events=[event], counts={}))
