"""Files through the whole engine."""

import json

import av
import cv2
import numpy as np
import pytest

import scenewatch
from pipeline.streams import file_stream
from tests.footage import ColourDetector, picture, shows, traffic, write_clip

LINES = {"gate": [0, 90, 320, 90]}
COUNTS = {"gate": {"down": {"car": 2}, "up": {"truck": 2}}}


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("footage") / "road.mp4", seconds=8)


def start(source, out, **options):
    return scenewatch.run(
        source, **{"detector": ColourDetector(), "lines": LINES, "out": out, "video": False} | options
    )


def events(out):
    """Without their ids."""
    return [json.loads(line) | {"id": None} for line in (out / "events.jsonl").read_text().splitlines()]


def test_every_frame_has_boxes_though_few_are_detected(clip, tmp_path):
    run = start(clip, tmp_path, mot=True, zones={"left": [0, 0, 0.5, 0, 0.5, 1, 0, 1]})
    results = list(run)
    (source,) = run.summary["sources"]
    assert [result.frame for result in results] == list(range(200))
    assert (source["status"], source["duration_s"], source["counts"]) == ("ok", 8, COUNTS)
    assert source["zones"] == {"left": {"entries": {"car": 2}, "peak_occupancy": 1}}
    assert source["detector_frames"] < 50
    for result in results[25:50]:
        car = result.detections[result.detections["class_name"] == "car"]
        assert car.xyxy[0, [1, 3]].mean() == pytest.approx(90 + 80 * (result.media_s - 1.5), abs=3)
    assert json.loads((tmp_path / "summary.json").read_text()) == run.summary
    assert [e["type"] for e in events(tmp_path)] == [e.type for result in results for e in result.events]
    rows = np.loadtxt(tmp_path / "road.mot.txt", delimiter=",")
    assert rows[rows[:, 0] == 38, 2:4] == pytest.approx(results[37].detections.xyxy[:, :2], abs=0.01)
    assert len(rows) == sum(len(result.detections) for result in results)


@pytest.mark.parametrize("rate", [5, 60])
@pytest.mark.parametrize("every_frame", [False, True])
def test_counts_hold_at_any_frame_rate(tmp_path, rate, every_frame):
    clip = write_clip(tmp_path / "a.mp4", seconds=8, rate=rate)
    (source,) = start(clip, tmp_path / "out", every_frame=every_frame).wait()["sources"]
    assert source["counts"] == COUNTS
    assert (source["detector_frames"] == 8 * rate) == every_frame


def test_results_do_not_depend_on_outputs_or_other_sources(clip, tmp_path):
    start(clip, tmp_path / "alone").wait()
    start([clip, write_clip(tmp_path / "other.mp4")], tmp_path / "busy", video=True).wait()
    assert events(tmp_path / "alone") == [e for e in events(tmp_path / "busy") if e["source"] == "road"]


def test_a_cut_ends_all_tracks_and_counts_nothing(tmp_path):
    clip = write_clip(
        tmp_path / "a.mp4", lambda t: picture([("car", 100, 78 if t < 2 else 102)], scene=int(t >= 2))
    )
    start(clip, tmp_path / "out").wait()
    found = [(e["type"], e["track_id"]) for e in events(tmp_path / "out")]
    assert found == [("visibility", None), ("track", 1), ("track", 2)]


def test_a_still_scene_costs_few_detections_and_keeps_its_tracks(tmp_path):
    clip = write_clip(
        tmp_path / "a.mp4", lambda t: picture([("car", 100, 50), ("person", 40 * (t - 16), 130)]), 20, 10
    )
    run = start(clip, tmp_path / "out")
    assert all(1 in result.detections.tracker_id for result in run)
    assert run.summary["sources"][0]["detector_frames"] < 30
    assert [event["label"] for event in events(tmp_path / "out")] == [None, "car", "person"]


def test_masks_and_classes_hide_objects(clip, tmp_path):
    masked = start(clip, tmp_path / "a", masks={"left": [0, 0, 0.5, 0, 0.5, 1, 0, 1]}).wait()
    chosen = start(clip, tmp_path / "b", classes=["Truck"]).wait()
    assert (
        masked["sources"][0]["counts"]
        == chosen["sources"][0]["counts"]
        == {"gate": {"down": {}, "up": {"truck": 2}}}
    )


def test_a_folder_with_bad_files_images_and_twin_names(tmp_path):
    for folder in ("a", "b"):
        (tmp_path / "in" / folder).mkdir(parents=True)
        write_clip(tmp_path / "in" / folder / "road.mp4", seconds=1)
    (tmp_path / "in/empty.mp4").touch()
    cv2.imwrite(str(tmp_path / "in/still.png"), traffic(2))
    run = start(tmp_path / "in", tmp_path / "in/out", video=None)
    statuses = {source["name"]: source["status"] for source in run.wait()["sources"]}
    assert statuses == {"empty": "failed", "still": "ok", "a-road": "ok", "b-road": "ok"} and not run.ok
    labels = [e["label"] for e in events(run.out) if (e["source"], e["type"]) == ("still", "track")]
    assert sorted(labels) == ["car", "truck"]
    assert cv2.imread(str(run.out / "still.jpg")).shape == (180, 320, 3) and (run.out / "b-road.mp4").exists()


def test_an_input_inside_out_is_not_overwritten(tmp_path):
    clip = write_clip(tmp_path / "road.mp4", seconds=1)
    before = clip.read_bytes()
    start(clip, tmp_path, video=True).wait()
    assert clip.read_bytes() == before and (tmp_path / "road-2.mp4").exists()


def test_a_finished_file_is_not_analysed_again_and_a_changed_one_is_refused(clip, tmp_path):
    start(clip, tmp_path).wait()
    before, detector = events(tmp_path), ColourDetector()
    assert start(clip, tmp_path, detector=detector, duration=3).wait()["sources"][0]["counts"] == COUNTS
    assert detector.calls == 0
    start(clip, tmp_path, video=True).wait()
    assert (tmp_path / "road.mp4").exists() and events(tmp_path) == before
    for change, options in {
        "rules": {"lines": {"gate": [0, 9, 320, 9]}},
        "classes": {"classes": "car"},
    }.items():
        with pytest.raises(scenewatch.UsageError, match=f"its {change} changed"):
            start(clip, tmp_path, **options)


def test_a_stopped_run_is_continued_to_the_same_events(tmp_path):
    clip = write_clip(tmp_path / "a.mp4", seconds=30)
    start(clip, tmp_path / "whole").wait()
    with start(clip, tmp_path / "parts", images=True) as run:
        next(result for result in run if result.frame == 100)
    assert run.summary["sources"][0]["status"] == "interrupted"
    assert 0 < len(events(tmp_path / "parts")) < len(events(tmp_path / "whole"))
    start(clip, tmp_path / "parts").wait()
    assert events(tmp_path / "parts") == events(tmp_path / "whole")


def test_a_longer_duration_adds_only_the_rest(clip, tmp_path):
    (source,) = start(clip, tmp_path, duration=2).wait()["sources"]
    assert (source["frames"], source["duration_s"], source["status"]) == (50, 2, "ok")
    assert start(clip, tmp_path).wait()["sources"][0]["counts"] == COUNTS
    ids = [event["track_id"] for event in events(tmp_path) if event["type"] == "track"]
    assert sorted(ids) == list(range(1, len(ids) + 1))


@pytest.mark.parametrize("room", [10**9, 500_000])
def test_pictures_match_their_frames_whether_held_or_decoded_again(clip, tmp_path, monkeypatch, room):
    monkeypatch.setattr(file_stream, "LOOK_AHEAD_BYTES", room)
    for result in start(clip, tmp_path, images=True):
        assert not 0.5 < result.media_s % 4 < 3.5 or shows(result.image, result.media_s)


def test_a_users_rule_and_sink(clip, tmp_path):
    class Pair:
        def update(self, scene):
            if scene.time_s == 2:
                yield scenewatch.Event("pair", data={"ids": scene.tracks.tracker_id})

    class Recorder(list):
        write = list.append

        def close(self):
            self.append("closed")

    recorder = Recorder()
    start(clip, tmp_path, rules=[Pair], sinks=[recorder]).wait()
    assert [(e["frame"], e["data"]) for e in events(tmp_path) if e["type"] == "pair"] == [
        (50, {"ids": [1, 2]})
    ]
    assert len(recorder) == 201 and recorder[-1] == "closed"


class Both:
    update = write = close = print


@pytest.mark.parametrize(
    "given",
    [{"rules": [Both()]}, {"rules": Both}, {"sinks": [Both]}, {"sinks": Both()}, {"detector": "a.pt"}],
)
def test_objects_in_the_wrong_form_start_nothing(clip, tmp_path, given):
    with pytest.raises(scenewatch.UsageError, match=next(iter(given))):
        start(clip, tmp_path / "out", **given)
    assert not (tmp_path / "out").exists()


def test_sources_may_come_from_a_glob(clip, tmp_path):
    with start(clip.parent.glob("*.mp4"), tmp_path) as run:
        assert [source["name"] for source in run.summary["sources"]] == ["road"]


def test_a_detector_that_raises_fails_its_source_with_the_cause(clip, tmp_path):
    class Broken(ColourDetector):
        def detect(self, images):
            raise MemoryError("out of memory")

    (source,) = start(clip, tmp_path, detector=Broken()).wait()["sources"]
    assert (source["status"], source["error"]) == ("failed", "MemoryError: out of memory")


def test_the_annotated_video_keeps_uneven_timing_and_shows_the_overlay(tmp_path):
    times = [*np.arange(0, 2, 0.04), *np.arange(6, 8, 0.1)]
    start(write_clip(tmp_path / "a.mp4", times=times), tmp_path / "out", video=True).wait()
    with av.open(str(tmp_path / "out/a.mp4")) as video:
        assert (video.streams.video[0].codec_context.name, video.streams.video[0].codec_context.pix_fmt) == (
            "h264",
            "yuv420p",
        )
        frames = list(video.decode(video=0))
    assert [frame.time for frame in frames] == pytest.approx(times, abs=1e-3)
    drawn = np.abs(frames[25].to_ndarray(format="bgr24").astype(int) - traffic(1)).max(axis=2) > 50
    assert drawn[90, 150:300].all() and drawn[50, 83:89].any() and not drawn[110:130, 120:190].any()
