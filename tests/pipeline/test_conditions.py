"""Visibility and health through the whole engine."""

import av
import cv2
import pytest

import scenewatch
from tests.footage import ColourDetector, write_clip
from tests.street import busy, shifted, street, veiled


def eventful(time_s):
    """Clear, thick fog from 4 s, clear from 8 s, dark from 12 s, and turned aside from 16 s."""
    image = busy(time_s, lanes=[160])
    return [image, veiled(image, 0.04), image, image // 20, shifted(image, 40)][min(4, int(time_s // 4))]


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("footage") / "road.mp4", eventful, seconds=22, rate=10)


def run(source, out, **options):
    started = scenewatch.run(
        source,
        detector=ColourDetector(),
        lines={"gate": [0, 90, 320, 90]},
        out=out,
        **{"video": False} | options,
    )
    events = [(event.type, event.media_s, event.data) for result in started for event in result.events]
    return events, started.summary["sources"][0]


def test_events_and_the_summary_say_when_the_camera_could_not_see(clip, tmp_path):
    events, summary = run(clip, tmp_path)
    bands = [(data["band"], round(at)) for kind, at, data in events if kind == "visibility"]
    assert bands == [("clear", 0), ("severe", 4), ("clear", 8), ("unknown", 12), ("clear", 16)]
    assert [data["state"] for kind, _, data in events if kind == "camera"] == ["dark", "moved"]
    blind = [
        (round(span["from_s"]), round(span["to_s"]), span["reason"]) for span in summary["health"]["blind"]
    ]
    assert blind == [(4, 8, "fog"), (12, 16, "dark")]
    assert summary["visibility"]["seconds"] == pytest.approx({"clear": 14, "severe": 4, "unknown": 4}, abs=1)
    crossings = [(at, data) for kind, at, data in events if kind == "crossing"]
    assert summary["visibility"]["crossings"]["clear"] == sum(
        data["visibility"] == "clear" for _, data in crossings
    )
    assert [round(at) for at, data in crossings if data.get("camera_moved")] == [17, 19, 21]
    assert summary["health"]["moved"]


def test_results_are_the_same_with_video_which_shows_the_band(clip, tmp_path):
    assert run(clip, tmp_path / "plain") == run(clip, tmp_path / "video", video=True)
    with av.open(str(tmp_path / "video/road.mp4")) as video:
        corners = [frame.to_ndarray(format="bgr24")[-20:, -90:] for frame in video.decode(video=0)]
    red = [cv2.inRange(corners[index], (0, 0, 150), (90, 90, 255)).mean() > 50 for index in (20, 60)]
    assert red == [False, True]


def test_a_continued_file_has_the_totals_of_an_unbroken_run(clip, tmp_path):
    run(clip, tmp_path / "parts", duration=11.5)
    parts, whole = run(clip, tmp_path / "parts")[1], run(clip, tmp_path / "whole")[1]
    assert parts["health"]["blind_s"] == pytest.approx(whole["health"]["blind_s"], abs=0.5)
    assert sum(parts["visibility"]["seconds"].values()) == pytest.approx(22)


def test_vehicles_that_fog_hides_from_the_detector_are_counted(tmp_path):
    def foggy(time_s):
        return veiled(busy(time_s), 0.3, airlight=225)

    assert not len(ColourDetector().detect([foggy(1)])[0])
    events, summary = run(write_clip(tmp_path / "fog.mp4", foggy, rate=10), tmp_path / "out")
    assert summary["counts"]["gate"]["down"] == {"car": 6}
    assert {data["visibility"] for kind, _, data in events if kind == "crossing"} <= {"reduced", "poor"}


def test_a_still_has_a_band(tmp_path):
    cv2.imwrite(str(tmp_path / "fog.png"), veiled(street(), 0.04))
    ((kind, _, data),), summary = run(tmp_path / "fog.png", tmp_path / "out")
    assert (kind, data["band"]) == ("visibility", "severe")
    assert summary["visibility"]["score"] == data["score"]


@pytest.mark.parametrize(
    ("name", "bands"),
    [
        ("fog_city_road", {"reduced", "poor", "severe"}),
        ("fog_windscreen", {"reduced", "poor", "severe"}),
        ("road_topdown_intel", {"clear"}),
    ],
)
def test_real_footage(shared, tmp_path, name, bands):
    events, _ = run(shared / f"video/{name}.mp4", tmp_path, duration=10)
    found = {data["band"] for kind, _, data in events if kind == "visibility"}
    assert found and found <= bands
