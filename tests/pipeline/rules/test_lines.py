import numpy as np
import pytest
import supervision as sv
from hypothesis import assume, given
from hypothesis import strategies as st

from pipeline.rules.lines import LineRule
from pipeline.rules.protocol import Scene
from pipeline.rules.tally import Tally
from tests.pipeline.rules.paths import events_along
from trackers.tracker import Tracker

LINE = [(100, 500), (900, 500)]


def directions(centres, line=LINE, **options):
    return [event.data["direction"] for event in events_along(LineRule("gate", line, **options), centres)]


def down_the_middle(*heights):
    return [height and (500, height) for height in heights]


@pytest.mark.parametrize(
    ("centres", "expected"),
    [
        pytest.param(down_the_middle(400, 480, 520, 600), ["down"], id="through"),
        pytest.param(down_the_middle(900, 100), ["up"], id="jumps it"),
        pytest.param(down_the_middle(400, 500, 600), ["down"], id="lands on it"),
        pytest.param(down_the_middle(400, None, None, 600), ["down"], id="hidden on it"),
        pytest.param(down_the_middle(400, 497, 503, 498, 504, 499, 600), ["down"], id="lingers on it"),
        pytest.param(down_the_middle(400, 503, 400), [], id="touches and turns back"),
        pytest.param(down_the_middle(498, 503, 497, 502), [], id="parked on it"),
        pytest.param(down_the_middle(400, 503), ["down"], id="vanishes just past it"),
        pytest.param(down_the_middle(400, 600, 400), ["down", "up"], id="there and back"),
        pytest.param([(950, 400), (950, 600)], [], id="beside it"),
        pytest.param([(500, 400), (950, 450), (950, 550), (500, 600)], [], id="round its end"),
    ],
)
def test_trajectories(centres, expected):
    assert directions(centres) == expected


def test_an_upright_line_counts_left_and_right_under_their_new_names():
    centres = [(400, 500), (600, 500), (400, 500)]
    assert directions(centres, [(480, 0), (520, 900)]) == ["right", "left"]
    assert directions(centres, [(520, 0), (480, 900)], renamed={"left": "out"}) == ["right", "out"]


def test_other_classes_are_not_counted():
    assert directions(down_the_middle(400, 600), classes=["truck"]) == []


def test_the_moment_of_crossing_is_interpolated():
    (event,) = events_along(LineRule("gate", LINE), down_the_middle(475, 575))
    assert event.data["crossed_s"] == 0.25


def test_a_track_proved_only_after_it_crossed_still_counts():
    tracker, rule, events = Tracker(["car"], (1000, 1000)), LineRule("gate", LINE), []
    for time_s, y in ((0.0, 485), (0.3, 525)):
        tracker.update(
            time_s, sv.Detections(np.array([[480, y - 20, 520, y + 20]]), confidence=np.array([0.9]))
        )
        events += rule.update(Scene(time_s, (1000, 1000), *tracker.release(time_s), tracker.unseen_starts))
    assert [event.data["direction"] for event in events] == ["down"]


points = st.tuples(st.integers(0, 1000), st.integers(0, 1000))


@given(points, points, st.lists(points, min_size=2, max_size=12))
def test_the_order_of_the_ends_makes_no_difference(first, second, centres):
    assume(first != second)
    assert directions(centres, [first, second]) == directions(centres, [second, first])


@given(st.lists(st.integers(1, 1000).filter(lambda y: abs(y - 500) > 6), min_size=2, max_size=20))
def test_counts_add_up_to_the_net_change_of_side(heights):
    tally = Tally().listing({"gate": ("down", "up")}, [])
    for event in events_along(LineRule("gate", LINE), down_the_middle(*heights)):
        tally = tally.plus(event)
    down, up = (tally.counts["gate"][way].get("car", 0) for way in ("down", "up"))
    assert down - up == (heights[-1] > 500) - (heights[0] > 500)
