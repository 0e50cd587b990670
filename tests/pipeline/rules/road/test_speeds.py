from types import SimpleNamespace

import pytest

from pipeline.rules.road.speeds import Speedometer
from tests.pipeline.rules.road.acting import Actor, drive, events_from, incidents, rules_for, scenes

# Ten pixels to the metre.
CALIBRATION = [{"pixel": [x, y], "metres": [100 * x, 100 * y]} for x in (0, 1) for y in (0, 1)]
LINE = {"gate": [0, 500, 1000, 500]}


def crossings(actors, rate=10, **options):
    events = events_from(rules_for(lines=LINE, **options), scenes(actors, 8, rate))
    return [event.data for event in events if event.type == "crossing"]


@pytest.mark.parametrize("rate", [2, 10, 60])
def test_a_crossing_has_its_speed_at_any_frame_rate(rate):
    [crossing] = crossings([drive(0, 500)], rate, calibration=CALIBRATION)
    assert crossing["speed_kmh"] == 81


def test_a_track_that_begins_at_the_line_gets_one_too():
    [crossing] = crossings([Actor([(1, 500, 495), (3, 500, 895)])], calibration=CALIBRATION)
    assert crossing["speed_kmh"] == 72


def test_one_end_of_a_vehicle_is_enough_but_without_its_wheels_there_is_no_speed():
    [half_in] = crossings([drive(0, 20)], calibration=CALIBRATION)
    [too_near] = crossings([Actor([(0, 500, 300), (4, 500, 900)], size=(60, 1400))], calibration=CALIBRATION)
    assert (half_in["speed_kmh"], too_near["speed_kmh"]) == (81, None)


def test_nothing_is_in_metres_without_calibration():
    rules = rules_for(lines=LINE, incidents=True, traffic=True)
    keys = {key for event in events_from(rules, scenes([drive(0, 500, seconds=1)], 5)) for key in event.data}
    assert "flow_per_h" in keys and not any("kmh" in key or key.endswith("_m") for key in keys)


def test_only_those_over_their_own_limit_are_speeding():
    lanes = {
        "fast": [0, 0, 0.5, 0, 0.5, 1, 0, 1],
        "slow": {"points": [0.5, 0, 1, 0, 1, 1, 0.5, 1], "speed_limit_kmh": 50},
    }
    settings = {"calibration": CALIBRATION, "incidents": {"speed_limit_kmh": 85}, "carriageways": lanes}
    found = incidents([drive(0, 200), drive(0, 300, seconds=3), drive(0, 700)], 10, settings, rate=10)
    assert sorted((end.track_id, end.data["speed_kmh"], end.data["limit_kmh"]) for _, end in found) == [
        (2, 108, 85),
        (3, 81, 50),
    ]


def test_a_box_that_is_held_has_no_speed():
    speedometer = Speedometer(SimpleNamespace(position=lambda x, y: (x, y)))
    for step in range(20):
        held = [(1, "car", [100.0, 100.0, 150.0, 140.0])]
        speedometer.update(SimpleNamespace(time_s=step / 10, size=(640, 360), ended=(), objects=held))
    assert speedometer.speed(1) is None
