from datetime import UTC, datetime, timedelta
from itertools import chain, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.measure.conditions import Conditions
from tests.pipeline.rules.road.acting import drive, events_from, rules_for, scenes, stand, stream
from tests.pipeline.rules.road.test_speeds import CALIBRATION, LINE


def figures(footage, direction="down", interval_s=10, **options):
    events = events_from(rules_for(lines=LINE, traffic={"interval_s": interval_s}, **options), footage)
    return [
        {"label": event.label, **event.data}
        for event in events
        if event.type == "traffic" and event.data["direction"] == direction
    ]


def test_flow_occupancy_and_speed_by_class():
    actors = [drive(0, 300), drive(3, 300, seconds=6), drive(0, 600, label="truck", size=(80, 90))]
    cars, trucks = figures(scenes([*actors, stand(0, 10, 900, 500)], 10, rate=25), calibration=CALIBRATION)
    assert (cars["count"], cars["flow_per_h"], cars["mean_speed_kmh"]) == (2, 720, 67.5)
    assert cars["occupancy"] == pytest.approx((60 / 225 + 60 / 150) / 10, abs=0.008)
    assert (trucks["label"], trucks["count"]) == ("truck", 1)
    assert trucks["direction_occupancy"] == pytest.approx((90 / 225 + 60 / 150) / 10, abs=0.008)


def test_an_empty_road_and_a_blind_camera_differ():
    def fog(time_s):
        return Conditions("severe", 0.1) if time_s >= 10 else Conditions()

    empty, blind = figures(scenes([], 20, conditions=fog))
    keys = "count", "flow_per_h", "could_see", "blind_s", "visibility", "visibility_score"
    assert [empty[key] for key in keys] == [0, 0, True, 0, "clear", 1]
    assert [blind[key] for key in keys] == [0, None, False, 10, "severe", 0.1]


def test_intervals_follow_the_clock():
    rows = figures(scenes([], 15, start=datetime(2027, 1, 3, 8, 0, 57, tzinfo=UTC)))
    assert [row["end"][11:] for row in rows] == ["08:01:00.000Z", "08:01:10.000Z", "08:01:12.000Z"]


def test_a_wandering_clock_leaves_no_gap_between_intervals():
    footage = list(scenes([], 35, start=datetime(2027, 1, 3, 8, tzinfo=UTC)))
    for scene in footage:
        scene.captured -= timedelta(seconds=scene.time_s / 200)
    assert [row["start"][17:] for row in figures(footage)[1:]] == ["10.000Z", "20.000Z", "30.000Z"]


def test_an_outage_is_marked_in_every_interval_that_it_touches():
    rows = figures(chain(scenes([], 14), scenes([], 40, from_s=33)))
    assert [(row["end_s"], row["offline_s"], row["could_see"]) for row in rows] == [
        (10, 0, True),
        (14, 0, True),
        (20, 6, False),
        (30, 10, False),
        (40, 3, False),
    ]


def test_a_month_offline_is_a_few_events():
    assert len(figures(chain(scenes([], 5), scenes([], 3e6 + 5, from_s=3e6)))) <= 4


@settings(max_examples=15)
@given(st.floats(1, 12), st.sampled_from([1, 7, 25]), st.floats(0, 8))
def test_intervals_cover_the_footage_once_and_add_up_to_the_crossings(interval_s, rate, gap_s):
    footage = [scene for scene in scenes(stream(500, 16), 20, rate) if not 9 < scene.time_s < 9 + gap_s]
    crossed = sum(event.type == "crossing" for event in events_from(rules_for(lines=LINE), footage))
    rows = figures(footage, interval_s=interval_s)
    assert sum(row["count"] for row in rows) == crossed > 0
    assert rows[0]["start_s"] == 0 and rows[-1]["end_s"] == pytest.approx(20, abs=0.002)
    assert all(earlier["end_s"] == later["start_s"] for earlier, later in pairwise(rows))
    assert sum(row["observed_s"] + row["offline_s"] for row in rows) == pytest.approx(20, abs=0.03)
