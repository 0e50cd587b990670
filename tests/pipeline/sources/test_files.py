import json
from datetime import UTC, datetime
from fractions import Fraction

import av
import numpy as np
import pytest

import scenewatch
from pipeline.errors import SourceError
from pipeline.sources.files import VideoFile
from pipeline.sources.picture import View
from tests.footage import ColourDetector, picture, shows, traffic, write_clip


def remuxed(source, target, adjust):
    with av.open(str(source)) as original, av.open(str(target), "w") as copy:
        stream = copy.add_stream_from_template(original.streams.video[0])
        adjust(copy, stream)
        for packet in original.demux(video=0):
            if packet.size:
                packet.stream = stream
                copy.mux(packet)
    return target


@pytest.mark.parametrize(("aspect", "width"), [(Fraction(4, 3), 64), (Fraction(200), 48), (None, 48)])
def test_an_absurd_pixel_shape_is_ignored(aspect, width):
    assert View.of(av.VideoFrame(48, 32, "yuv420p"), aspect) == View(width, 32)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.flv", "a.avi", "a.h264", "gate: 1 é.MP4"])
def test_containers_give_the_same_frames_and_times(tmp_path, name):
    frames = list(VideoFile(write_clip(tmp_path / name, seconds=2)).frames())
    assert [frame.index for frame in frames] == list(range(50))
    assert frames[-1].end_s == pytest.approx(2, abs=0.09)
    assert shows(frames[37].picture.bgr(), 37 / 25)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", None),
        ("a.ts", "libx264", None),
        ("a.mkv", "libx265", {"x265-params": "log-level=none"}),
    ],
)
def test_skipping_unreferenced_frames_changes_no_time_and_no_other_picture(tmp_path, name, codec, options):
    clip = write_clip(tmp_path / name, seconds=2, codec=codec, options=options)
    whole, quick = (
        list(VideoFile(clip, every, threads).frames()) for every, threads in ((True, 1), (False, 2))
    )
    assert [(f.time_s, f.optional) for f in quick] == [(f.time_s, f.optional) for f in whole]
    assert sum(frame.picture is None for frame in quick) >= 10
    for full, frame in zip(whole, quick, strict=True):
        assert frame.optional or np.array_equal(frame.picture.bgr(), full.picture.bgr())


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_rotation_is_applied(tmp_path, turns):
    stored = write_clip(tmp_path / "stored.mp4", lambda t: np.rot90(traffic(1.5), -turns).copy(), seconds=0.2)
    clip = remuxed(stored, tmp_path / "a.mp4", lambda _, stream: stream.set_display_rotation(90 * turns))
    shown = next(VideoFile(clip).frames()).picture
    assert shows(shown.bgr(), 1.5)
    assert [plane.shape for plane in shown.planes((320, 180))] == [(180, 320), (90, 160), (90, 160)]
    assert shown.grey((160, 90)).shape == (90, 160)


def test_pixel_aspect_widens_the_picture(tmp_path):
    clip = remuxed(
        write_clip(tmp_path / "stored.mp4", seconds=0.2),
        tmp_path / "a.mp4",
        lambda _, stream: setattr(stream.codec_context, "sample_aspect_ratio", Fraction(3, 2)),
    )
    assert next(VideoFile(clip).frames()).picture.bgr().shape == (180, 480, 3)


def test_joined_recordings_carry_on_in_time_and_at_the_first_size(tmp_path):
    first = write_clip(tmp_path / "1.ts", seconds=1)
    second = write_clip(
        tmp_path / "2.ts", lambda t: np.kron(picture(), np.ones((2, 2, 1), np.uint8)), seconds=1
    )
    (tmp_path / "a.ts").write_bytes(first.read_bytes() + second.read_bytes())
    frames = list(VideoFile(tmp_path / "a.ts").frames())
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(50) / 25)
    assert frames[-1].picture.bgr().shape == (180, 320, 3)


@pytest.mark.parametrize(("name", "container"), [("a.mkv", None), ("a.mp4", {"movflags": "faststart"})])
def test_a_cut_off_file_gives_what_it_has_and_says_so(tmp_path, name, container):
    clip = write_clip(tmp_path / name, seconds=8, container=container)
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size // 2])
    video = VideoFile(clip)
    assert 40 < len(list(video.frames())) < 150 and "of 8.0 s" in video.damage


def test_the_recorded_start_dates_each_frame(tmp_path):
    clip = remuxed(
        write_clip(tmp_path / "stored.mp4", seconds=1),
        tmp_path / "a.mp4",
        lambda container, _: container.metadata.update(creation_time="2026-05-01T08:00:00Z"),
    )
    assert list(VideoFile(clip).frames())[5].captured == datetime(2026, 5, 1, 8, 0, 0, 200_000, UTC)
    assert next(VideoFile(tmp_path / "stored.mp4").frames()).captured is None


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mp4", b"", "empty file"),
        ("a.mp4", b"Not found", "not a video file"),
        ("a.txt", b"Notes from the site.\n" * 200, "not a video file"),
        ("a.mp4", b"\0\0\0\x14ftypisom\0\0\0\0isom\0\0\1\0mdat" + bytes(300), "no moov atom"),
        ("a.mp4", None, "No such file"),
    ],
)
def test_unreadable_files_name_the_cause(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(SourceError, match=cause):
        list(VideoFile(tmp_path / name).frames())


@pytest.mark.parametrize("folder", ["formats", "awkward"])
def test_real_files_give_their_expected_answers_and_copies_with_the_same_timing(shared, tmp_path, folder):
    expected = json.loads((shared / folder / "expected.json").read_text(encoding="utf-8"))
    summary = scenewatch.run(shared / folder, detector=ColourDetector(), out=tmp_path).wait()
    sources = {source["input"].rpartition("/")[2]: source for source in summary["sources"]}
    assert sources.keys() == expected.keys()
    for name, answer in expected.items():
        source = sources[name]
        if "error" in answer:
            assert source["status"] == "failed" and answer["error"] in source["error"], name
            continue
        assert answer.get("frames_min", answer["frames"]) <= source["frames"] <= answer["frames"], name
        assert (source["width"], source["height"]) == (answer["width"], answer["height"]), name
        assert source["duration_s"] == pytest.approx(answer["duration_s"], abs=0.011), name
        with av.open(f"file:{tmp_path / source['name']}.mp4") as copy:
            times = sorted(float(p.pts * p.time_base) for p in copy.demux(video=0) if p.size)
            assert copy.duration / 1e6 == pytest.approx(answer["duration_s"], abs=0.011), name
        assert times == pytest.approx(
            [f.time_s for f in VideoFile(shared / folder / name).frames()], abs=1e-3
        ), name
