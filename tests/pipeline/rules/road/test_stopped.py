import pytest

from pipeline.measure.conditions import Conditions
from tests.pipeline.rules.road.acting import Actor, incidents, kinds, pull_up, stand, stream


@pytest.mark.parametrize("rate", [2, 5, 30])
def test_a_vehicle_that_stops_is_one_incident_until_it_drives_off(rate):
    [(start, end)] = incidents([pull_up(5, 25, 500, 500)], 35, rate=rate)
    assert start.type == "stopped" and 14 < start.media_s < 17 and start.box == [470, 470, 530, 530]
    assert 25 < end.media_s < 29 and end.data["duration_s"] == pytest.approx(20, abs=1)
    assert "interrupted" not in end.data


def test_a_short_stop_is_none():
    assert not kinds([pull_up(5, 12, 500, 500)], 30)


def test_it_survives_changes_of_id_before_and_after_it_is_reported():
    first = Actor([(3, 500, 100), (5, 500, 500), (9, 500, 500)])
    [(start, end)] = incidents([first, stand(10, 25, 503, 498), stand(29, 60, 498, 502)], 45)
    assert start.media_s < 20 and end.data["interrupted"] and end.media_s > 44


def test_it_lasts_while_a_lorry_hides_it():
    car = pull_up(5, 60, 500, 500, hidden=lambda time_s: 20 < time_s < 45)
    lorry = Actor([(19, 440, 520), (46, 560, 520)], "truck", (260, 200))
    assert [start.track_id for start, _ in incidents([car, lorry], 55)] == [1]


def test_one_whose_track_begins_where_it_stands_is_found():
    assert kinds([*stream(500, 15), stand(20, 40, 500, 500, confidence=0.4)], 40) == ["stopped"]


@pytest.mark.parametrize(
    "parked",
    [
        [stand(0, 70, 600, 500)],
        [stand(0, 10, 600, 500), stand(45, 70, 600, 500)],
        [stand(30, 70, 600, 500, confidence=0.3)],
        [stand(0, 20, 600, 500), Actor([(18, 560, 100), (20, 600, 500), (70, 600, 500)])],
        [
            Actor([(0, 620, 500), (20, 620, 500), (22, 620, 950)], "truck", (200, 200)),
            stand(21, 70, 620, 500),
        ],
    ],
    ids=["steady", "lost and found", "found late and faintly", "taken over by a passing track", "uncovered"],
)
def test_a_vehicle_parked_from_the_start_is_none(parked):
    assert not kinds([*stream(500, 60), *parked], 70)


def test_a_parked_vehicle_that_lifting_fog_reveals_is_none():
    def lifting(time_s):
        return Conditions("poor" if time_s < 20 else "clear")

    assert not kinds([stand(20.5, 50, 600, 500)], 50, conditions=lifting)


def test_a_queue_is_none_even_beside_a_lane_that_flows():
    queue = [pull_up(5 + 2 * place, 40 + place, 500, 800 - 90 * place) for place in range(4)]
    assert not kinds([*queue, *stream(600, 45)], 50)


def test_joining_a_queue_that_stood_from_the_start_is_none():
    assert not kinds([stand(0, 40, 500, 600), pull_up(5, 40, 500, 510)], 40)


def test_the_vehicle_that_a_queue_leaves_behind_is_found():
    queue = [pull_up(5 + place, 20 if place < 2 else 50, 500, 700 - 90 * place) for place in range(3)]
    [(start, _)] = incidents(queue, 45)
    assert start.track_id == 3 and 28 < start.media_s < 35


def test_two_that_stop_in_flowing_traffic_are_one_incident():
    assert kinds([pull_up(5, 22, 500, 600), pull_up(6, 22, 500, 520), *stream(600, 25)], 25) == ["stopped"]


def test_one_that_pulls_up_behind_a_reported_vehicle_is_no_new_incident():
    assert kinds([pull_up(5, 50, 500, 600), pull_up(20, 50, 500, 520)], 45) == ["stopped"]


def test_two_on_an_empty_road_are_found_once_no_light_could_be_holding_them():
    [(start, _)] = incidents([pull_up(5, 200, 500, 600), pull_up(6, 200, 500, 520)], 190, rate=2)
    assert start.track_id == 1 and start.media_s > 150


def test_a_row_of_parked_cars_is_no_queue():
    kerb = [stand(0, 40, 620, y) for y in (420, 500, 580)]
    assert kinds([*kerb, pull_up(5, 40, 500, 500)], 30) == ["stopped"]


def test_a_place_where_vehicles_usually_wait_is_learnt():
    waits = [pull_up(5 + 15 * turn, 14 + 15 * turn, 500, 500) for turn in range(3)]
    assert not kinds([*waits, pull_up(55, 73, 500, 500)], 80)
    assert kinds([*waits, pull_up(55, 100, 500, 500)], 90) == ["stopped"]


def test_waits_at_a_distant_junction_excuse_no_stop_in_front_of_it():
    waits = [pull_up(5 + 15 * turn, 14 + 15 * turn, 500, 470, size=(25, 25)) for turn in range(3)]
    assert kinds([*waits, pull_up(55, 73, 500, 500)], 80) == ["stopped"]


def test_a_queue_the_other_way_excuses_no_stop():
    queue = [Actor([(at, 580, y + 400), (at + 2, 580, y), (40, 580, y)]) for at, y in ((1, 420), (2, 500))]
    [(start, _)] = incidents([*queue, pull_up(6, 40, 500, 500)], 30)
    assert start.track_id == 3


def test_a_frozen_picture_starts_nothing_and_ends_nothing():
    def freezing(time_s):
        return Conditions(health="frozen" if 13 < time_s < 50 else "online")

    assert not kinds([pull_up(5, 50, 500, 500)], 60, conditions=freezing)
    [(_, end)] = incidents([pull_up(2, 55, 500, 500)], 65, conditions=freezing)
    assert end.media_s > 55


def test_a_vehicle_that_fog_hides_has_not_left():
    def closing_in(time_s):
        return Conditions("severe" if 20 < time_s < 50 else "clear")

    actors = [pull_up(5, 70, 500, 500, hidden=lambda time_s: 20 < time_s < 50)]
    [(_, end)] = incidents(actors, 60, conditions=closing_in)
    assert end.media_s > 59


def test_only_drawn_carriageways_are_watched():
    drawn = {"carriageways": {"north": [400, 0, 600, 0, 600, 1000, 400, 1000]}}
    [(start, _)] = incidents([pull_up(5, 30, 500, 500), pull_up(5, 30, 900, 500)], 25, drawn)
    assert (start.rule, start.track_id) == ("north", 1)
