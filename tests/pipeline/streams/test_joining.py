"""A camera's segments as one source."""

import shutil
from dataclasses import replace
from datetime import datetime, timedelta

import av
import cv2
import pytest

from pipeline.planning.joining import join, past_crash
from pipeline.planning.work import has_work
from pipeline.sources.files import VideoFile
from tests.comparing import media, timing
from tests.footage import traffic, write_clip
from tests.pipeline.streams.crashing import attempt
from tests.pipeline.streams.test_resuming import EVERYTHING, assert_same, with_checkpoints

RATE = 10
NOON = datetime(2027, 1, 3, 12)
BERLIN = {"timezone": "Europe/Berlin"}


def named(folder, start_s):
    return folder / f"gate_{NOON + timedelta(seconds=start_s):%Y%m%d_%H%M%S}.mp4"


def split(recording, folder, spans):
    """As a recorder would, without coding it again. Its keyframes are a second apart."""
    folder.mkdir(exist_ok=True)
    for start_s, end_s in spans:
        with av.open(recording) as source, av.open(named(folder, start_s), "w") as output:
            stream = output.add_stream_from_template(source.streams.video[0])
            for packet in source.demux(video=0):
                if packet.size and start_s <= packet.pts * packet.time_base < end_s:
                    shift = round(start_s / packet.time_base)
                    packet.pts, packet.dts, packet.stream = packet.pts - shift, packet.dts - shift, stream
                    output.mux(packet)
    return [named(folder, start_s) for start_s, _ in spans]


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """A car is on the line at seconds 1, 5, 9 and so on, and a truck a second later."""
    path = named(tmp_path_factory.mktemp("recording"), 0)
    options = {"preset": "veryfast", "g": str(RATE), "sc_threshold": "0"}
    return write_clip(path, lambda time_s: traffic(time_s + 0.5), seconds=16, rate=RATE, options=options)


@pytest.fixture
def segments(tmp_path, recording):
    return split(recording, tmp_path / "in", [(0, 5), (5, 10), (10, 13), (13, 16)])


def of_type(run, kind):
    return [event for event in run.events if event["type"] == kind]


def gist(run):
    """Sums of times round differently, which can move a detection by a frame."""
    crossings = [
        (event["track_id"], event["time"], event["data"]["direction"]) for event in of_type(run, "crossing")
    ]
    return crossings, len(of_type(run, "track")), run.record.frames


def test_segments_give_what_the_unsplit_recording_gives(tmp_path, recording, segments):
    whole = attempt(recording, tmp_path / "whole", **BERLIN, **EVERYTHING)
    joined = attempt(segments, tmp_path / "joined", **BERLIN, **EVERYTHING)
    assert gist(joined) == gist(whole)
    assert joined.record.tally.counts == {"gate": {"down": {"car": 4}, "up": {"truck": 4}}}
    assert of_type(joined, "crossing")[-1]["time"].startswith("2027-01-03T11:00:14")
    assert [round(row.media_s, 3) for row in joined.segments] == [0, 5, 10, 13]
    assert timing(tmp_path / "joined/clip.mp4") == timing(tmp_path / "whole/clip.mp4")
    for event in of_type(joined, "crossing"):
        clips = (tmp_path / out / event["data"]["clip"] for out in ("joined", "whole"))
        assert timing(next(clips)) == timing(next(clips))


def test_footage_that_two_segments_share_counts_once(tmp_path, recording):
    overlapping = split(recording, tmp_path / "in", [(0, 7), (4, 11), (10, 16)])
    assert gist(attempt(overlapping, tmp_path, **BERLIN)) == gist(attempt(recording, tmp_path, **BERLIN))


def test_a_gap_ends_tracks_and_is_told_as_an_outage(tmp_path, segments):
    segments[2:] = [
        path.rename(named(path.parent, 86_400 + at)) for path, at in zip(segments[2:], (0, 3), strict=True)
    ]
    joined = attempt(segments, tmp_path, outputs=["clip.mp4"], **BERLIN)
    assert [(event["data"]["state"], event["time"]) for event in of_type(joined, "camera")] == [
        ("offline", "2027-01-03T11:00:10.000Z"),
        ("online", "2027-01-04T11:00:00.000Z"),
    ]
    assert all(event["data"]["last_s"] - event["data"]["first_s"] < 4 for event in of_type(joined, "track"))
    assert joined.record.summary()["health"]["blind"] == [{"from_s": 10, "to_s": 86_400, "reason": "offline"}]
    assert (joined.record.status, joined.record.frames) == ("ok", 160)
    assert [pts / 90_000 for pts, _ in timing(tmp_path / "clip.mp4")[99:101]] == [9.9, 86_400]


def test_a_damaged_segment_is_skipped_and_stays_skipped(tmp_path, segments):
    intact = segments[1].read_bytes()
    segments[1].write_bytes(intact[:3000])
    joined = attempt(segments, tmp_path, **BERLIN)
    assert (joined.record.status, joined.record.frames, joined.record.duration_s) == (
        "partial",
        110,
        pytest.approx(16),
    )
    assert joined.record.error.startswith(f"{segments[1].name}: skipped: no moov atom")

    segments[1].write_bytes(intact)
    record, paths, late, changed = join(joined.record, joined.segments, segments)
    assert (list(paths), late, changed) == (segments, [segments[1]], [])
    again = attempt(segments, tmp_path, after=joined, job={"record": record, "checkpoint": None}, **BERLIN)
    assert_same(again, joined)


def test_after_a_loss_of_unknown_length_the_time_is_unknown(tmp_path, segments):
    counted = [path.rename(path.with_name(f"part{number}.mp4")) for number, path in enumerate(segments)]
    counted[1].write_bytes(b"")
    joined = attempt(counted, tmp_path, start="2027-01-03T12:00:00Z")
    assert {(event["media_s"] < 5, event["time"] is None) for event in joined.events} == {
        (True, False),
        (False, True),
    }


def test_a_segment_of_another_size_is_scaled_to_the_first(tmp_path, segments):
    write_clip(
        segments[1], lambda time_s: cv2.resize(traffic(time_s + 5.5), (640, 360)), seconds=5, rate=RATE
    )
    joined = attempt(segments, tmp_path, **EVERYTHING)
    assert joined.record.tally.counts == {"gate": {"down": {"car": 4}, "up": {"truck": 4}}}
    assert all(timing(tmp_path / event["data"]["clip"]) for event in of_type(joined, "crossing"))


def test_it_resumes_within_an_overlap_and_after_a_gap(tmp_path, recording):
    segments = split(recording, tmp_path / "in", [(0, 5), (4, 9), (12, 14), (14, 16)])
    whole = attempt(segments, tmp_path / "whole", every=28, **BERLIN, **EVERYTHING)
    for kept in with_checkpoints(whole)[1::2]:
        out = shutil.copytree(tmp_path / "whole", tmp_path / str(kept))
        resumed = attempt(segments, out, after=whole.killed_after(kept), **BERLIN, **EVERYTHING)
        assert_same(resumed, whole)
        assert resumed.detections < whole.detections
        assert (timing(out / "clip.mp4"), media(out)) == (
            timing(tmp_path / "whole/clip.mp4"),
            media(tmp_path / "whole"),
        )


def test_segments_that_arrive_one_by_one_give_the_same_as_all_at_once(tmp_path, segments):
    whole, run, detections = attempt(segments, tmp_path / "whole", outputs=["clip.mp4"]), None, 0
    for count in (1, 2, 3, 4):
        run = attempt(segments[:count], tmp_path, after=run, job={"growing": True}, outputs=["clip.mp4"])
        detections += run.detections
        assert not has_work(run.next_job(), ["clip.mp4"], None, tmp_path)
    assert has_work(replace(run.next_job(), growing=False), [], None, tmp_path)
    segments[0].unlink()  # As a recorder does with its oldest.
    run = attempt(segments, tmp_path, after=run, outputs=["clip.mp4"])
    assert_same(run, whole)
    assert detections + run.detections == whole.detections
    assert timing(tmp_path / "clip.mp4") == timing(tmp_path / "whole/clip.mp4")


def test_a_finished_source_takes_new_segments_without_its_old_ones(tmp_path, segments):
    first = attempt(segments[:2], tmp_path, **BERLIN)
    exact = attempt(segments, tmp_path / "exact", after=first, job={"checkpoint": None}, **BERLIN)
    for path in segments[:2]:
        path.unlink()
    joined = join(first.record, first.segments, segments[2:])
    assert (list(joined.segments), joined.late) == (segments, [])
    assert has_work(replace(first.next_job(), segments=joined.segments), [], None, tmp_path)
    assert_same(attempt(segments, tmp_path, after=first, **BERLIN), exact)


@pytest.mark.parametrize(("deleted", "frames"), [(1, 160), (2, 130)])
def test_with_neither_its_start_nor_a_checkpoint_it_goes_on_with_new_tracks(
    tmp_path, segments, deleted, frames
):
    first = attempt(segments[:2], tmp_path, job={"growing": True}, outputs=["clip.mp4"], **BERLIN)
    for path in segments[:deleted]:
        path.unlink()
    later = attempt(segments, tmp_path, after=first, job={"checkpoint": None}, outputs=["clip.mp4"], **BERLIN)
    assert (later.record.status, later.record.frames) == ("ok", pytest.approx(frames, abs=1))
    crossed = [event["time"][17:19] for event in of_type(later, "crossing")]
    assert crossed[:4] + crossed[-2:] == ["01", "02", "05", "06", "13", "14"]
    assert len(set(crossed)) == len(crossed) >= 10 - 2 * deleted
    ids = [event["track_id"] for event in of_type(later, "track")]
    assert len(set(ids)) == len(ids)
    assert len(of_type(later, "zone_enter")) == len(of_type(later, "zone_exit"))
    videos = tmp_path / f"media/clip/until-{first.record.frames}-clip.mp4", tmp_path / "clip.mp4"
    assert sum(len(timing(video)) for video in videos) == later.record.frames


def test_late_changed_and_unfinished_segments_are_told_apart(tmp_path, segments):
    finished = segments[3].read_bytes()
    segments[3].write_bytes(finished[:3000])
    first = attempt([segments[0], *segments[2:]], tmp_path)
    segments[3].write_bytes(finished)
    record, paths, late, changed = join(first.record, first.segments, segments)
    assert (late, changed) == ([segments[1]], [])
    resumed = attempt(list(paths), tmp_path, after=first, job={"record": record})
    assert (resumed.record.status, resumed.record.frames) == ("ok", 110)

    segments[0].write_bytes(finished)
    assert join(first.record, first.segments, segments).changed == [segments[0]]


@pytest.mark.parametrize(("crash_at", "frames"), [(0, 110), (12, 110), (45, 145)])
def test_a_segment_that_crashes_the_decoder_does_not_hold_up_the_rest(
    tmp_path, segments, monkeypatch, crash_at, frames
):
    decode = VideoFile.frames

    def crashing(video, *place):
        for frame in decode(video, *place):
            if video._path == segments[1] and frame.index == crash_at:
                raise RuntimeError("crash")
            yield frame

    monkeypatch.setattr(VideoFile, "frames", crashing)
    run, known, job = None, {}, {}
    while (
        run := attempt(segments, tmp_path, after=run, every=20, job=job, **BERLIN)
    ).record.status == "failed":
        run = run.killed_after(-1)
        known |= {row.position: row for row in run.segments}
        job = {"record": past_crash(run.record, segments, list(known.values()), "it crashes the decoder")}
    assert (run.record.status, run.record.duration_s) == ("partial", pytest.approx(16, abs=0.6))
    assert run.record.error.endswith("it crashes the decoder")
    assert frames <= run.record.frames <= 110 + crash_at
    assert [row.position for row in run.segments][-3:] == [1, 2, 3]
