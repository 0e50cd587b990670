import numpy as np
import pytest

from tests.pipeline.rules.site.plant import Plant, data_of, plant, play, rule_for


def states(actor, seconds=60, **options):
    return [data["state"] for data in data_of(play([actor], seconds, rule_for(**options)), "activity")]


def test_a_change_is_told_once_and_dated_from_when_it_began():
    first, second = data_of(play([plant(40, lambda t: "working" if t < 20 else "idle")], 40), "activity")
    assert first == {"state": "working", "since_s": 0, "previous": None}
    assert second == {"state": "idle", "since_s": pytest.approx(20), "previous": "working"}


def test_a_short_pause_is_part_of_the_work():
    pausing = plant(60, lambda t: "idle" if 20 < t < 28 else "working")
    assert states(pausing) == ["working", "idle", "working"]
    assert states(pausing, activity={"idle_after_s": 15}) == ["working"]


def test_a_state_stands_while_the_machine_is_covered():
    assert states(plant(60, lambda t: "covered" if 20 < t < 26 else "working")) == ["working"]


@pytest.mark.parametrize(("stirs_s", "expected"), [(4, ["idle"]), (15, ["idle", "working", "idle"])])
def test_a_standing_truck_works_only_when_it_tips(stirs_s, expected):
    truck = plant(60, lambda t: "working" if 20 < t < 20 + stirs_s else "idle", label="dump_truck")
    assert states(truck) == expected


@pytest.mark.parametrize(("label", "last"), [("wheel_loader", "working"), ("dump_truck", "travelling")])
def test_a_loader_that_drives_to_and_fro_is_working(label, last):
    waypoints = [(time_s, 300 + 300 * (leg % 2), 500) for leg, time_s in enumerate(np.arange(0, 61, 6))]
    found = states(Plant(waypoints, label, doing=lambda t: "travelling"))
    assert found == list(dict.fromkeys(["travelling", last]))


def test_a_loader_that_drives_across_is_travelling():
    loader = Plant([(0, 100, 500), (60, 900, 500)], "wheel_loader", doing=lambda t: "travelling")
    assert states(loader) == ["travelling"]
