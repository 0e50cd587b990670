"""The files that a source's history is kept in."""

import os
import time
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pyarrow.parquet as pq
import pytest
import supervision as sv

from pipeline.config.settings import Settings, SourceSettings
from pipeline.history import tap
from pipeline.history.sampler import Sampler
from pipeline.results.taps import TappedSource
from pipeline.rules.protocol import Scene
from pipeline.sources.picture import Picture, View
from sinks.history import History, tracks
from sinks.history.folder import FRAMES
from sinks.history.slits import Slit, StoredScan
from sinks.jpeg import decoded
from tests.footage import COLOURS, picture, traffic, write_clip
from tests.pipeline.replay.replaying import run
from tests.pipeline.streams.watching import GATE


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("history")
    clip = write_clip(folder / "road.mp4", lambda time_s: traffic(time_s) * (time_s > 0.3), 6)
    return run(clip, folder / "out", lines=GATE, mot=True)


def test_other_programs_read_the_tracks(out):
    boxes = pq.read_table(out / "history/road/000000000000.boxes.parquet").to_pylist()
    ours = sorted((row["frame"] + 1, row["track_id"], round(row["left"], 2)) for row in boxes)
    rows = (line.split(",") for line in (out / "road.mot.txt").read_text().splitlines())
    assert ours == sorted((int(row[0]), int(row[1]), float(row[2])) for row in rows)
    assert {row["label"] for row in boxes} == {"car", "truck"}
    assert pq.read_table(out / "history/road/000000000000.frames.parquet").num_rows == 150


def test_the_still_is_not_the_black_first_frame(out):
    assert decoded(History(out, "road").still()).mean() > 80


@pytest.mark.parametrize(("cut_s", "shown"), [(2, 1), (10, 0)])
def test_the_still_shows_the_scene_that_lasted(tmp_path, cut_s, shown):
    clip = write_clip(tmp_path / "cut.mp4", lambda time_s: picture(scene=int(time_s >= cut_s)), 14, 10)
    still = decoded(History(run(clip, tmp_path / "out"), "cut").still())
    assert cv2.absdiff(still, picture(scene=shown)).mean() < 5


def test_the_latest_paths(out):
    (label, points), *_ = History(out, "road").paths()
    assert label in ("car", "truck") and {x for x, _ in points} <= {*range(98, 103), *range(218, 223)}


def test_a_scan_shows_each_vehicle_when_and_where_it_crossed(out):
    slit = Slit.of([(320, 90), (0, 90)], (320, 180))
    scan = StoredScan(History(out, "road"), slit).cut(0, 4)
    for label, time_s, x in (("car", 1.5, 100), ("truck", 2.5, 220)):
        colour = np.array(COLOURS[label])
        rows, columns = np.nonzero(cv2.inRange(scan, colour - 50, colour + 50))
        assert (columns.mean() + 0.5) / 20 == pytest.approx(time_s, abs=0.06)
        assert rows.mean() / slit.height == pytest.approx(slit.share_along(x, 90), abs=0.02)


@pytest.mark.parametrize("pixels", ["yuv420p", "yuvj422p", "yuv420p10le", "nv12", "bgr24"])
@pytest.mark.parametrize("turns", [0, 1, 2, 3])
def test_samples_are_of_the_picture_as_it_is_shown(pixels, turns):
    stored = np.rot90(picture([("car", 100, 40), ("truck", 220, 150)]), -turns)
    frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(stored), format="bgr24").reformat(format=pixels)
    sampler = Sampler(np.array([(100, 40), (220, 150), (319, 179)]), (320, 180))
    _, u, v = np.frombuffer(sampler.sample(Picture(frame, View(320, 180, turns))), np.uint8).reshape(3, 3)
    assert v[0] > 190 and v[1] < 80 and abs(int(u[2]) - 128) < 4


def watch(out, seconds, **settings):
    """A camera with thirty restless boxes, whose clock runs with its footage."""
    dice, clock = np.random.default_rng(0), SimpleNamespace(now=0.0)
    source = TappedSource("gate", out, SourceSettings(input="rtsp://u:secret@gate/"), (320, 180), (), True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tap, "time", SimpleNamespace(monotonic=lambda: clock.now))
        patch.setattr(tracks, "PART_S", 60.0)
        keeper = tap.HistoryTap(source, Settings(**settings), SimpleNamespace(digest="", class_names=["car"]))
        keeper.open(None)
        for second in range(seconds):
            clock.now, ids = float(second), np.arange(30)
            boxes, data = dice.random((30, 4), np.float32), {"class_name": np.full(30, "car")}
            found = sv.Detections(boxes, confidence=boxes[:, 0], class_id=0 * ids, tracker_id=ids, data=data)
            keeper.write(Scene(clock.now, (320, 180), found), SimpleNamespace(frame=second))
    return History(out, "gate")


def test_a_camera_stays_within_its_cap_and_a_crash_loses_half_a_minute(tmp_path):
    history = watch(tmp_path, 3000, history={"camera_cap": "1MB"})
    assert 700_000 < sum(path.stat().st_size for path in history.path.iterdir()) <= 1_000_000
    parts = history.parts(FRAMES)
    assert parts[0][0] > 600 and tracks.StoredPart(parts[-1][1]).frames()["media_s"][-1] >= 2968
    assert "secret" not in (history.path / "about.json").read_text()


def test_retention_deletes_old_parts(tmp_path):
    history = watch(tmp_path, 130)
    for path in history.path.glob("000000000000.*"):
        os.utime(path, (time.time() - 3 * 86_400,) * 2)
    history.trim(10**9, 2)
    assert [start_s for start_s, _ in history.parts(FRAMES)] == [60, 120]


def test_a_camera_outlives_a_history_that_cannot_be_written(tmp_path, caplog):
    (tmp_path / "history").write_text("in the way")
    watch(tmp_path, 70)
    assert "Cannot write" in caplog.text
