from datetime import datetime

import pytest

from tests.pipeline.rules.road.acting import Actor
from tests.pipeline.rules.site.plant import data_of, plant, play, rule_for, worker

THERE_AND_BACK = (0, 950, 560), (10, 660, 560), (12, 660, 560), (22, 950, 560), (30, 950, 560)
TRENCH = [[700, 400], [800, 400], [800, 700], [700, 700]]


def near_misses(*actors, seconds=30, **options):
    found = data_of(play(actors, seconds, rule_for(**options)), "proximity")
    assert [data["state"] for data in found].count("start") * 2 == len(found)
    return [data for data in found if data["state"] == "end"]


def test_one_encounter_has_its_least_distance():
    [end] = near_misses(plant(30), worker(*THERE_AND_BACK))
    assert (end["distance_m"], end["estimated"], end["other_track_id"]) == (1.3, True, 1)
    assert end["least_at_s"] == pytest.approx(10, abs=0.3)
    assert "interrupted" not in end


@pytest.mark.parametrize(("feet", "metres"), [((640, 560), 2.0), ((500, 610), 2.5), ((700, 560), None)])
def test_calibrated_ground_gives_metres(feet, metres):
    corners = [(0, 0), (1000, 0), (1000, 1000), (0, 1000)]
    calibration = [{"pixel": [x, y], "metres": [5e5 + x / 20, 5e6 - y / 20]} for x, y in corners]
    found = near_misses(plant(30), worker((0, *feet), (30, *feet)), calibration=calibration)
    assert [(end["distance_m"], end["estimated"]) for end in found] == ([(metres, False)] if metres else [])


def test_an_idle_machine_is_no_hazard():
    assert not near_misses(plant(30, "idle"), worker(*THERE_AND_BACK))


def test_hovering_at_the_limit_and_changing_id_make_one_encounter():
    hovering = [(time_s, 730 + 16 * (time_s // 2 % 2), 560) for time_s in range(0, 15, 2)]
    [end] = near_misses(plant(30), worker(*hovering), worker((15, 735, 560), (30, 735, 560)))
    assert end["interrupted"] and end["duration_s"] > 28


def test_two_people_are_two_encounters():
    assert len(near_misses(plant(30), worker(*THERE_AND_BACK), worker((0, 650, 565), (30, 650, 565)))) == 2


@pytest.mark.parametrize(
    "someone",
    [
        Actor([(0, 480, 480), (30, 520, 480)], "person", (24, 30)),
        worker((0, 480, 505), (30, 520, 505), height=55),
        Actor([(0, 500, 500), (30, 500, 500)], "person", (150, 120)),
        worker((0, 620, 575), (30, 620, 575), height=260),
    ],
    ids=["in the cab", "on an open seat", "the machine itself", "far in front of it"],
)
def test_who_is_not_a_near_miss(someone):
    assert not near_misses(plant(30), someone)


@pytest.mark.parametrize(
    "path", [[(0, 900, 505), (10, 560, 505), (30, 560, 505)], [(0, 560, 520), (30, 560, 520)]]
)
def test_being_under_the_arm_is_not_being_aboard(path):
    [end] = near_misses(plant(30), worker(*path))
    assert end["distance_m"] < 0.5 and end["duration_s"] > 20


def test_a_zone_forbids_only_its_classes():
    actors = [worker(*THERE_AND_BACK), Actor([(0, 750, 500), (30, 750, 500)], "dump_truck")]
    events = play(actors, 30, rule_for(zones={"trench": {"points": TRENCH, "forbidden": "Person"}}))
    found = [(event.rule, event.label, event.data["state"]) for event in events if event.type == "intrusion"]
    assert found == [("trench", "person", "start"), ("trench", "person", "end")] * 2


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("2027-03-26T06:30Z", ["movement", "presence"]),  # The Friday before the clocks go forward.
        ("2027-03-29T06:30Z", []),
        ("2027-03-29T17:30Z", ["movement", "presence"]),
        ("2027-11-01T17:30Z", []),  # The Monday after they go back.
        ("2027-06-05T12:00Z", ["movement", "presence"]),
    ],
)
def test_after_hours_follows_the_sites_clock(start, expected):
    rule = rule_for(timezone="Europe/London", safety={"working_hours": {"mon-fri": "07:00-18:00"}})
    actors = [plant(10), plant(10, "idle"), worker((0, 900, 900), (10, 900, 900))]
    found = data_of(play(actors, 10, rule, start=datetime.fromisoformat(start)), "after_hours")
    assert sorted(data["kind"] for data in found if data["state"] == "start") == expected


def test_without_a_clock_zones_stay_closed_and_the_user_is_told(caplog):
    zone = {"points": TRENCH, "forbidden": "person", "hours": "09:00-10:00"}
    rule = rule_for(zones={"trench": zone}, safety={"working_hours": "09:00-10:00"})
    events = play([worker((0, 750, 560), (10, 750, 560))], 10, rule)
    assert [event.type for event in events] == ["intrusion"] * 2
    assert caplog.text.count("start time is unknown") == 1
