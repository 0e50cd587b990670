import pytest

from pipeline.measure.conditions import Conditions
from pipeline.rules.boxes import gap
from pipeline.rules.road import queues
from tests.pipeline.rules.road.acting import Actor, incidents, kinds, pull_up, stand, stream


def jam(until_s, lanes=(450, 550)):
    return [pull_up(4 + row, until_s, x, 750 - 90 * row) for row in range(4) for x in lanes]


def test_a_jam_is_one_incident_and_no_vehicle_in_it_is_stopped():
    [(start, end)] = incidents(jam(45), 70)
    assert start.type == "congestion" and 20 < start.media_s < 26 and start.data["vehicles"] == 8
    assert start.box == (420, 450, 580, 780) and end.data["duration_s"] == pytest.approx(38, abs=3)


def test_traffic_that_crawls_from_the_first_frame_is_congested():
    crawl = [Actor([(0, x, y), (30, x, y + 200)]) for x in (450, 550) for y in range(200, 600, 90)]
    assert kinds(crawl, 25) == ["congestion"]


def test_dense_but_free_traffic_and_a_car_park_are_not():
    assert not kinds([*stream(450, 25, every_s=0.5), *stream(550, 25, every_s=0.5)], 25)
    assert not kinds([stand(0, 40, x, y) for x in (450, 550) for y in range(200, 700, 90)], 40)


def test_a_frozen_picture_is_not():
    assert not kinds(jam(40), 40, conditions=lambda t: Conditions(health="frozen" if t > 14 else "online"))


def test_each_drawn_carriageway_has_its_own():
    halves = {"west": [0, 0, 0.5, 0, 0.5, 1, 0, 1], "east": [0.5, 0, 1, 0, 1, 1, 0.5, 1]}
    found = incidents(jam(40, (350, 450, 550, 650)), 30, {"carriageways": halves})
    assert sorted(start.rule for start, _ in found) == ["east", "west"]


def test_each_vehicle_in_a_jam_is_compared_only_with_those_around_it(monkeypatch):
    def comparisons_each(side):
        places = [(40 + 60 * x, 430 + 38 * y) for x in range(side) for y in range(side)]
        compared = []
        monkeypatch.setattr(queues, "gap", lambda *boxes: compared.append(boxes) or gap(*boxes))
        kinds([pull_up(2, 9, x, y, size=(30, 25)) for x, y in places], 7)
        return len(compared) / len(places)

    assert 0 < comparisons_each(15) < 2 * comparisons_each(5)
