"""Visibility and health over time, as they stand when a file's frames are released."""

import av
import cv2
import numpy as np
import pytest

from pipeline.measure.observer import Observer
from pipeline.measure.sight.monitor import Monitor
from pipeline.sources.frame import Frame
from pipeline.sources.picture import Picture, View
from tests.footage import HEIGHT, WIDTH
from tests.street import busy, shifted, street, veiled, with_noise


def changes(draw, seconds, field="health", rate=6):
    """Each new value of a field, and when it began."""
    observer, monitor, found = Observer((WIDTH, HEIGHT), (), False), Monitor(), []
    for index in range((seconds + 3) * rate):
        time_s = index / rate
        if time_s < seconds:
            image = av.VideoFrame.from_ndarray(cv2.cvtColor(draw(time_s), cv2.COLOR_BGR2GRAY), format="gray")
            picture = Picture(image, View.of(image))
            if look := observer.look(Frame(index, time_s, time_s, picture)):
                observer.detected_on(look)
                monitor.look(look, picture)
        if time_s >= 3:
            value = getattr(monitor.timeline.at(time_s - 3), field)
            if not found or value != found[-1][0]:
                found.append((value, time_s - 3))
    return found


def values(*arguments, **options):
    return [value for value, _ in changes(*arguments, **options)]


def spell(alter, start_s=4, end_s=10):
    return lambda time_s: alter(busy(time_s)) if start_s <= time_s < end_s else busy(time_s)


def covered(image):
    image[:, :230] = 70
    return image


FAULTS = {
    "dark": lambda image: image // 16,
    "blocked": covered,
    "blurred": lambda image: cv2.GaussianBlur(image, (0, 0), 2.5),
    "moved": lambda image: shifted(image, 30),
}


@pytest.mark.parametrize("rate", [2, 15])
@pytest.mark.parametrize("state", FAULTS)
def test_a_fault_is_dated_from_its_start_and_clears(state, rate):
    found = changes(spell(FAULTS[state]), 15, rate=rate)
    assert found == [
        ("online", 0),
        (state, pytest.approx(4.5, abs=0.6)),
        ("online", pytest.approx(10.5, abs=0.6)),
    ]


@pytest.mark.parametrize("state", FAULTS)
def test_a_brief_fault_is_neither_reported_nor_taken_for_fog(state):
    brief = spell(FAULTS[state], 3, 4.8)
    assert (values(brief, 8), values(brief, 8, "band")) == (["online"], ["clear"])


@pytest.mark.parametrize(
    ("state", "alter"),
    [("dark", FAULTS["dark"]), ("blurred", FAULTS["blurred"]), ("blocked", lambda image: image * 0 + 90)],
)
def test_a_fault_from_the_start_leaves_visibility_unknown(state, alter):
    assert changes(spell(alter, 0), 5)[-1] == (state, pytest.approx(0, abs=0.5))
    assert values(spell(alter, 0), 5, "band") == ["unknown"]


@pytest.mark.parametrize("noise", [0, 1])
def test_traffic_that_halts_in_an_instant_is_frozen(noise):
    found = changes(lambda time_s: with_noise(busy(3 if 3 <= time_s < 16 else time_s), time_s, noise), 20)
    assert [state for state, _ in found] == ["online", "frozen", "online"]
    assert found[1][1] < 3 + 10


def test_an_empty_road_is_frozen_when_its_flicker_stops():
    assert values(lambda time_s: with_noise(street(), min(time_s, 3)), 14) == ["online", "frozen"]


def test_a_clock_that_ticks_on_does_not_hide_a_freeze():
    def draw(time_s):
        return cv2.putText(busy(min(time_s, 3)), f"{time_s:.0f}", (4, 13), 0, 0.45, (255, 255, 255), 2)

    assert values(draw, 14) == ["online", "frozen"]


@pytest.mark.parametrize(
    "draw",
    [
        lambda time_s: with_noise(street(), time_s),
        lambda time_s: with_noise(busy(min(time_s, 3), lanes=[160]), time_s),
        lambda time_s: busy(min(time_s, 4)),
    ],
    ids=["empty", "one car stops", "the traffic leaves and the encoder repeats"],
)
def test_a_still_scene_is_not_frozen(draw):
    assert values(draw, 16) == ["online"]


def test_a_view_that_returns_has_its_old_number():
    def tour(time_s):
        return busy(time_s, scene=[0, 1, 2, 1, 0][int(time_s // 10)])

    assert changes(tour, 46, "view", rate=3) == [(0, 0), (1, 10), (2, 20), (1, 30), (0, 40)]


def test_a_moved_camera_is_online_again_once_it_is_steady():
    knocked = spell(FAULTS["moved"], 4, 99)
    assert values(knocked, 16) == ["online", "moved", "online"]
    assert values(knocked, 16, "moved") == [False, True]


def test_a_long_pan_is_one_move_and_sway_is_none():
    assert values(lambda time_s: shifted(busy(time_s), 12 * time_s), 20)[-1:] == ["moved"]
    assert values(lambda time_s: shifted(busy(time_s), 12 * time_s), 20).count("moved") == 1
    assert values(lambda time_s: shifted(busy(time_s), 3 * np.sin(2 * time_s)), 14) == ["online"]


def test_a_slow_drift_is_noticed():
    assert values(lambda time_s: shifted(busy(time_s), time_s / 10), 180, "moved", rate=1) == [False, True]


def test_thick_fog_is_dated_from_its_start_and_is_no_fault():
    foggy = spell(lambda image: veiled(image, 0.07))
    (_, (band, since_s), (after, _)) = changes(foggy, 15, "band")
    assert band in ("poor", "severe") and 4 <= since_s <= 5 and after == "clear"
    assert values(foggy, 15) == ["online"]
