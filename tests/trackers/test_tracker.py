import numpy as np
import pytest
import supervision as sv
from hypothesis import given
from hypothesis import strategies as st

from trackers.tracker import Tracker

NAMES = ("car", "truck", "person", "motorcycle", "train")


def seen(*objects):
    """Each is (label, centre x, centre y), with optionally a score and a width."""
    rows = [(*found, 0.8, 40)[:5] if len(found) == 3 else (*found, 40)[:5] for found in objects]
    return sv.Detections(
        np.array([[x - w / 2, y - 15, x + w / 2, y + 15] for _, x, y, _, w in rows]).reshape(-1, 4),
        confidence=np.array([row[3] for row in rows]),
        class_id=np.array([NAMES.index(row[0]) for row in rows], int),
    )


def follow(scene, times, frame_times=None, **options):
    """Each frame's tracks, and the tracks that ended."""
    tracker = Tracker(NAMES, (2000, 1000), **options)
    frame_times = times if frame_times is None else frame_times
    for time_s in times:
        tracker.update(time_s, seen(*scene(time_s)))
    tracker.end_all(frame_times[-1])
    released = [tracker.release(time_s) for time_s in frame_times]
    return [tracks for tracks, _ in released], [track for _, ended in released for track in ended]


@pytest.mark.parametrize("rate", [2, 3, 5, 12.5, 30, 60])
def test_a_vehicle_keeps_one_id_at_any_detection_rate(rate):
    frames, ended = follow(lambda t: [("car", 100 + 150 * t, 500)], np.arange(0, 4, 1 / rate))
    assert [(track.track_id, track.label) for track in ended] == [(1, "car")]
    assert all(len(tracks) == 1 for tracks in frames)


@given(st.lists(st.floats(0.02, 0.45), min_size=8, max_size=30), st.floats(-120, 120))
def test_uneven_detections_give_every_frame_the_true_box(steps, speed):
    times = np.cumsum(steps)
    frame_times = np.linspace(times[0], times[-1], 40)
    frames, ended = follow(lambda t: [("car", 1000 + speed * (t - times[-1] / 2), 500)], times, frame_times)
    assert len(ended) == 1
    centres = [tracks.xyxy[0, [0, 2]].mean() for tracks in frames]
    assert centres == pytest.approx(1000 + speed * (frame_times - times[-1] / 2), abs=0.1)


def test_vehicles_that_pass_each_other_keep_their_ids():
    frames, _ = follow(
        lambda t: [("car", 100 + 100 * t, 500), ("car", 520 - 100 * t, 512)], np.arange(0, 4, 0.2)
    )
    assert frames[-1].xyxy[frames[-1].tracker_id == 1, 0] > 400


def test_measured_velocity_links_a_queue_that_moves_its_own_spacing():
    tracker = Tracker(NAMES, (2000, 1000))
    for step in range(4):
        queue = seen(*[("car", 100 + 60 * place + 55 * step, 500) for place in range(5)])
        queue.data["velocity"] = np.tile([220.0, 0], (5, 1))
        tracker.update(step / 4, queue)
    tracks, _ = tracker.release(0.75)
    assert tracks.tracker_id[np.argsort(tracks.xyxy[:, 0])].tolist() == [1, 2, 3, 4, 5]


def test_a_gap_is_bridged_but_a_long_absence_ends_the_track():
    def hidden_until(end_s):
        return lambda t: [] if 1 < t < end_s else [("car", 100 + 50 * t, 500)]

    frames, ended = follow(hidden_until(2.2), np.arange(0, 7, 0.2))
    assert len(ended) == 1 and all(len(tracks) == 1 for tracks in frames)
    frames, ended = follow(hidden_until(5), np.arange(0, 7, 0.2))
    assert len(ended) == 2 and len(frames[15]) == 0


def test_weak_detections_continue_a_track_but_never_make_one():
    times = np.arange(0, 3, 0.2)
    assert follow(lambda t: [("car", 100, 500, 0.8 if t < 1 else 0.12)], times)[1][0].last_s == times[-1]
    assert follow(lambda t: [("car", 100, 500, 0.2)], times)[1] == []


def test_a_single_false_detection_is_never_shown():
    frames, ended = follow(lambda t: [("car", 100, 500)] if t == 1 else [], np.arange(0, 3, 0.25))
    assert not ended and not any(map(len, frames))


def test_a_still_gives_its_confident_detections():
    _, ended = follow(lambda t: [("car", 100, 500, 0.3), ("truck", 300, 500, 0.2)], [0.0])
    assert [track.label for track in ended] == ["car"]


def test_a_car_that_is_sometimes_a_truck_is_one_car():
    def scene(t):
        x = 100 + 80 * t
        return [("truck", x, 500)] if t in (0, 1) else [("car", x, 500), ("truck", x + 1, 500, 0.5)]

    frames, ended = follow(scene, np.arange(0, 3, 0.25))
    assert [track.label for track in ended] == ["car"]
    assert {name for tracks in frames for name in tracks["class_name"]} == {"car"}


def test_a_class_filter_follows_the_vote_not_single_detections():
    def mostly(label, other):
        return lambda t: [(other if t in (0, 1) else label, 100 + 80 * t, 500)]

    assert len(follow(mostly("car", "truck"), np.arange(0, 3, 0.25), wanted=[0])[1]) == 1
    assert (
        follow(lambda t: [("car" if t == 1 else "truck", 100, 500)], np.arange(0, 3, 0.25), wanted=[0])[1]
        == []
    )


def test_a_truck_often_taken_for_a_train_is_a_truck_where_trucks_are_expected():
    def scene(t):
        return [("truck" if t % 0.75 == 0 else "train", 100 + 80 * t, 500)]

    assert [track.label for track in follow(scene, np.arange(0, 3, 0.25), wanted=[0, 1])[1]] == ["truck"]


def test_a_rider_is_a_motorcycle():
    _, ended = follow(
        lambda t: [("motorcycle" if t % 1 == 0 else "person", 100 + 80 * t, 500)], np.arange(0, 3, 0.25)
    )
    assert [track.label for track in ended] == ["motorcycle"]


def test_a_cab_inside_its_lorry_is_not_a_second_vehicle():
    def scene(t):
        return [("truck", 100 + 80 * t, 500, 0.8, 120), ("car", 140 + 80 * t, 500, 0.5, 40)]

    assert [track.label for track in follow(scene, np.arange(0, 3, 0.2))[1]] == ["truck"]


def test_boxes_follow_the_camera_offset_and_stay_in_the_picture():
    tracker = Tracker(NAMES, (200, 100), next_id=7)
    for time_s in (0, 0.2):
        tracker.update(time_s, seen(("car", 170, 50)))
    tracks, _ = tracker.release(0.2, offset=(20, -5))
    assert (tracks.xyxy.tolist(), tracks.tracker_id.tolist()) == ([[170, 30, 200, 60]], [7])
