import itertools
import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from pipeline.measure.conditions import Conditions
from tests.pipeline.rules.site.plant import Plant, data_of, plant, play, rule_for

STATES = ("working", "travelling", "idle", "unobserved")
NOON = datetime(2027, 6, 1, 12, tzinfo=UTC)
BAY = {"bay": [[400, 400], [600, 400], [600, 700], [400, 700]]}


def totals(day):
    return pytest.approx([day[f"{state}_s"] for state in STATES], abs=0.6)


def days(events):
    return {data["day"]: data for data in data_of(events, "daily")}


def test_a_day_without_a_clock():
    events = play([plant(80, lambda t: "working" if t < 55 else "idle", from_s=10)], 100)
    [day] = days(events).values()
    assert totals(day) == [45, 0, 25, 0]
    assert day["utilisation"] == pytest.approx(45 / 70, abs=0.01)
    assert (day["day"], day["arrival"], day["status"]) == (None, None, "left")
    assert (day["arrival_s"], day["departure_s"]) == pytest.approx((10, 80), abs=0.3)


@pytest.mark.parametrize(
    "blind", [Conditions(health="frozen"), Conditions(health="dark"), Conditions("severe")]
)
def test_time_that_the_camera_could_not_see_is_never_idle(blind):
    machine = plant(100, lambda t: "working" if t < 40 else "idle")
    events = play([machine], 100, conditions=lambda t: blind if t >= 40 else Conditions())
    assert totals(days(events)[None]) == [40, 0, 0, 60]
    assert days(events)[None]["utilisation"] == 1
    assert [data["state"] for data in data_of(events, "activity")] == ["working"]


def test_time_out_of_view_counts_only_if_the_machine_is_seen_again():
    day = days(play([plant(100, hidden=lambda t: 20 <= t < 50 or t >= 70)], 100))[None]
    assert totals(day) == [40, 0, 0, 30]
    assert day["departure_s"] == pytest.approx(70, abs=0.3)


def test_days_end_at_the_sites_midnight():
    start = datetime(2027, 6, 1, 3, 59, 30, tzinfo=UTC)
    first, second = days(play([plant(100)], 100, rule_for(timezone="America/New_York"), start=start)).values()
    assert (first["day"], first["status"], totals(first)) == ("2027-05-31", "day_ended", [30, 0, 0, 0])
    assert (second["arrival"], second["status"]) == ("2027-06-01T00:00:00-04:00", "stopped")
    assert totals(second) == [70, 0, 0, 0]


def restarted(rule, **options):
    fresh = rule_for(**options)
    fresh.carry_on(json.loads(json.dumps(rule.roster())))
    return fresh


def test_a_restart_carries_on_with_the_day_and_the_visit():
    truck, options = [plant(999, "idle", label="dump_truck")], {"timezone": "UTC", "zones": BAY}
    before = play(truck, 60, rule := rule_for(**options), start=NOON)
    after = play(truck, 100, restarted(rule, **options), start=NOON + timedelta(hours=1), from_s=60)
    day = days(after)["2027-06-01"]
    assert (totals(day), day["arrival"], day["visits"]) == ([0, 0, 100, 3600], "2027-06-01T12:00:00+00:00", 1)
    first, second = data_of(before + after, "visit")
    assert first["interrupted"] and second["continued"]
    assert second["unobserved_s"] == pytest.approx(3600, abs=1)


@pytest.mark.parametrize(("day", "hours"), [("2027-03-28", 23), ("2027-10-31", 25), ("2027-06-01", 24)])
def test_a_day_that_was_missed_is_unobserved_for_as_long_as_it_lasted(day, hours):
    start = datetime.fromisoformat(f"{day}T12:00Z") - timedelta(1)
    play([plant(99)], 10, rule := rule_for(timezone="Europe/London"), start=start)
    rule = restarted(rule, timezone="Europe/London")
    missed = days(play([plant(99)], 20, rule, start=start + timedelta(2), from_s=10))[day]
    assert totals(missed) == [0, 0, 0, hours * 3600]
    assert (missed["arrival"], missed["utilisation"]) == (None, None)


def test_a_visit_is_a_stay_and_not_a_passage():
    staying = Plant([(0, 100, 500), (4, 500, 500), (34, 500, 500), (38, 900, 500)], "dump_truck")
    passing = Plant([(40, 100, 500), (48, 900, 500)], "dump_truck")
    events = play([staying, passing, plant(60)], 60, rule_for(zones=BAY))
    [visit] = [event for event in events if event.type == "visit"]
    assert (visit.rule, visit.track_id, visit.data["duration_s"]) == ("bay", 1, pytest.approx(32.3, abs=0.5))


@pytest.mark.parametrize("seed", range(6))
def test_stretches_tile_the_time_and_add_up_to_the_days(seed):
    rng = np.random.default_rng(seed)
    kinds = ["working", "idle", "travelling", "covered", "hidden", "dark"]
    script = np.repeat(rng.choice(kinds, 200), rng.integers(1, 25, 200))
    script[:5] = script[395:] = "working"
    script[190:210] = "idle"

    def doing(time_s):
        return script[int(time_s)]

    machine = plant(
        400, lambda t: doing(t) if doing(t) in kinds[:4] else "idle", hidden=lambda t: doing(t) == "hidden"
    )
    events = play(
        [machine], 400, rule_for(timezone="UTC"), start=datetime(2027, 6, 1, 23, 56, 40, 100_000, UTC),
        conditions=lambda t: Conditions(health="dark" if doing(t) == "dark" else "online"),
    )  # fmt: skip
    stretches = data_of(events, "machine_time")
    assert all(one["end_s"] == other["start_s"] for one, other in itertools.pairwise(stretches))
    assert (stretches[0]["start_s"], stretches[-1]["end_s"]) == (0, 400)
    assert len(days(events)) == 2
    for day, data in days(events).items():
        own = [stretch for stretch in stretches if stretch["day"] == day]
        assert totals(data) == [sum(each["duration_s"] for each in own if each["state"] == s) for s in STATES]
