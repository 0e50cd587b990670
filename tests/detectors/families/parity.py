import numpy as np
import supervision as sv


def assert_same_objects(ours, theirs, threshold, iou=0.98, score=0.005):
    """Each side's detections that clear the threshold by the score's tolerance are on the other side too."""
    assert (theirs.confidence > threshold + score).any()
    for first, second in ((ours, theirs), (theirs, ours)):
        first = first[first.confidence > threshold + score]
        alike = (sv.box_iou_batch(first.xyxy, second.xyxy) > iou) & (
            first.class_id[:, None] == second.class_id
        )
        assert (alike & (np.abs(first.confidence[:, None] - second.confidence) < score)).any(axis=1).all()
