import numpy as np
import pytest
import supervision as sv

from detectors.datasets import Sample
from detectors.evaluation.operating_point import Outcomes
from detectors.loading import load_detector
from pipeline.labelling.footage import Footage
from pipeline.labelling.teacher import Teacher
from tests.pipeline.labelling.scenes import ColourDetector, scene, write_video
from trackers.evidence import WEAK


def label(tmp_path, images, picked, rate=5, detector=None):
    footage = Footage("a", write_video(tmp_path / "a.mp4", images, rate))
    teacher = Teacher(detector or ColourDetector(), 0.4, [0, 1])
    times_s = [moment.time_s for moment in footage.moments() if moment.index in picked]
    labelled = list(teacher.label(footage.moments(), times_s))
    assert [seen.moment.index for seen in labelled] == picked
    return [seen.boxes for seen in labelled], dict(+teacher.changes)


@pytest.mark.parametrize(
    ("fault", "change"),
    [([], "added"), ([("truck", 60, 40)], "renamed"), ([("car", 60, 40), ("truck", 200, 120)], "removed")],
)
def test_tracking_mends_a_single_bad_frame(fault, change, tmp_path):
    images = [scene(*fault) if index == 5 else scene(("car", 20 + 8 * index, 40)) for index in range(11)]
    [boxes], changes = label(tmp_path, images, [5])
    assert boxes.class_id.tolist() == [0]
    assert boxes.xyxy[0] == pytest.approx([60, 40, 90, 64], abs=2)
    assert changes == {change: 1}


def test_boxes_are_not_smoothed_off_an_object_that_swerves(tmp_path):
    images = [scene(("car", 20 + 6 * index, 46 if index == 5 else 40)) for index in range(11)]
    [boxes], _ = label(tmp_path, images, [5])
    assert boxes.xyxy[0] == pytest.approx([50, 46, 80, 70], abs=1)


def test_the_model_only_sees_frames_near_those_picked(tmp_path):
    detector = ColourDetector()
    labelled, _ = label(
        tmp_path, [scene(("car", 2 * index, 40)) for index in range(100)], [0, 50, 99], detector=detector
    )
    assert [len(boxes) for boxes in labelled] == [1, 1, 1]
    assert detector.calls == 3 + 5 + 3


def test_time_lapse_frames_are_labelled_as_stills(tmp_path):
    labelled, _ = label(tmp_path, [scene(("car", 100 * index, 40)) for index in range(3)], [0, 1, 2], rate=1)
    assert [boxes.xyxy[:, 0].tolist() for boxes in labelled] == [[0], [100], [200]]


def test_tracking_improves_labels_on_real_traffic(shared):
    """Against the boxes that the clips' makers drew. Run with -s to see the figures."""
    detector = load_detector(str(shared / "models/yolo11n.pt"), min_score=WEAK * 0.25)
    vehicles = [detector.class_names.index(name) for name in ("car", "truck", "bus", "motorcycle")]
    samples, results = [], {"model alone": [], "tracked": []}
    for clip in sorted((shared / "tracking").glob("JamCam*.mp4")):
        truth = np.loadtxt(clip.with_suffix(".gt.txt"), delimiter=",")
        footage = Footage(clip.stem, clip)
        times_s = [moment.time_s for moment in footage.moments()][3::6]
        for seen in Teacher(detector, 0.25, vehicles).label(footage.moments(), times_s):
            boxes = sv.xywh_to_xyxy(truth[truth[:, 0] == seen.moment.index + 1, 2:6])
            samples.append(Sample(clip, 0, 0, boxes, np.zeros(len(boxes), int), np.zeros(len(boxes), bool)))
            [alone] = detector.detect([seen.image])
            alone = alone[(alone.confidence >= 0.25) & np.isin(alone.class_id, vehicles)]
            for found, corners in zip(results.values(), (alone.xyxy, seen.boxes.xyxy), strict=True):
                found.append(
                    sv.Detections(
                        corners, confidence=np.ones(len(corners)), class_id=np.zeros(len(corners), int)
                    )
                )
    alone, tracked = (Outcomes(samples, found).at(0) for found in results.values())
    print(f"{len(samples)} frames. Model alone: {alone}. Tracked: {tracked}.")
    assert tracked.f1 > alone.f1


def test_an_object_too_fast_to_track_stays_if_the_model_is_certain(tmp_path):
    images = [scene(("car", 100, 40)) if index == 2 else scene() for index in range(5)]
    [boxes], changes = label(tmp_path, images, [2], detector=ColourDetector(score=0.95))
    assert (boxes.xyxy.tolist(), changes) == ([[100, 40, 130, 64]], {})
