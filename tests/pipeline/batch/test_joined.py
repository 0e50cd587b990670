"""Planning joined sources. How segments are read is tested with the sources."""

import shutil

import pytest

import scenewatch
from tests.footage import traffic, write_clip
from tests.pipeline.batch.archives import SegfaultOnOpening, frames, outcome, start, statuses, watching
from tests.servers import wait_until

WHOLE = {"gate": {"down": {"car": 2}, "up": {"truck": 2}}}


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    """Eight seconds, cut where a vehicle is on the line."""
    folder = tmp_path_factory.mktemp("parts")
    return [
        write_clip(folder / f"road_{number:03}.mp4", lambda t, at=at: traffic(at + t), seconds, rate=10)
        for number, (at, seconds) in enumerate([(0, 1.5), (1.5, 4), (5.5, 2.5)])
    ]


@pytest.fixture
def footage(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


def test_a_folder_a_list_and_a_named_source_all_join(parts, tmp_path):
    named = {"input": parts[0].parent, "name": "road"}
    for number, source in enumerate([parts[0].parent, parts[::-1], named]):
        summary = start(source, tmp_path / str(number), join=True, video=None).wait()
        assert [(s["name"], s["frames"], s["counts"]) for s in summary["sources"]] == [("road", 80, WHOLE)]


def test_watched_segments_give_the_events_of_one_run(parts, footage, tmp_path):
    start(parts[0].parent, tmp_path / "whole", join=True).wait()
    with watching(footage, tmp_path / "out", join=True) as run:
        for count, part in enumerate(parts, 1):
            shutil.copy(part, footage)
            wait_until(lambda count=count: "road" in run.records and run.records["road"].segments == count)
    assert run.ok and not frames(run, "road")
    start(footage, tmp_path / "out", join=True).wait()
    assert outcome(tmp_path / "out") == outcome(tmp_path / "whole")


def test_a_late_segment_is_a_source_of_its_own(parts, footage, tmp_path):
    for added in ([parts[0], parts[2]], [parts[1]], []):
        for part in added:
            shutil.copy(part, footage)
        (run := start(footage, tmp_path / "out", join=True)).wait()
    assert statuses(run) == {"road": "ok", "road_001": "ok"} and run.records["road"].frames == 40


@pytest.mark.parametrize("joined_first", [False, True])
def test_footage_is_never_counted_both_joined_and_apart(parts, tmp_path, joined_first):
    start(parts[0], tmp_path, join=joined_first).wait()
    with pytest.raises(scenewatch.UsageError, match="would count twice"):
        start(parts[0].parent, tmp_path, join=not joined_first)


def test_moved_segments_are_refused(parts, footage, tmp_path):
    shutil.copy(parts[0], footage)
    start(footage, tmp_path / "out", join=True).wait()
    with pytest.raises(scenewatch.UsageError, match="would count twice"):
        start(footage.rename(tmp_path / "moved"), tmp_path / "out", join=True)


def test_a_segment_that_crashes_its_worker_costs_only_itself(parts, footage, tmp_path):
    for part in parts:
        shutil.copy(part, footage)
    (footage / parts[1].name).write_bytes(b"crash")
    run = start(footage, tmp_path / "out", join=True, workers=1, detector=SegfaultOnOpening())
    [source] = run.wait()["sources"]
    assert (source["status"], source["frames"]) == ("partial", 40)
    assert "road_001.mp4" in source["error"] and "Segmentation fault" in source["error"]
