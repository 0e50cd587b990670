import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.rules.sight_log import SightLog
from sinks.event import Event

CHANGES = st.sampled_from(
    [("visibility", {"band": band}) for band in ("clear", "poor", "severe")]
    + [("camera", {"state": state}) for state in ("online", "offline", "dark", "moved")]
)


@given(st.lists(st.tuples(st.integers(0, 50), CHANGES)))
def test_every_second_is_under_one_band_and_blind_intervals_never_overlap(steps):
    log, time_s = SightLog(), 0
    for wait_s, (kind, data) in steps:
        time_s += wait_s
        log = log.plus(Event(kind, data=data, media_s=time_s))
    summary = log.summary(time_s + 1)
    assert sum(summary["visibility"]["seconds"].values()) == pytest.approx(time_s + 1)
    blind = summary["health"]["blind"]
    edges = [edge for interval in blind for edge in (interval["from_s"], interval["to_s"])]
    assert edges == sorted(edges)
    assert summary["health"]["blind_s"] == sum(interval["to_s"] - interval["from_s"] for interval in blind)


def test_a_camera_that_flaps_for_months_keeps_its_total_and_the_latest_intervals():
    log = SightLog()
    for step in range(1000):
        log = log.plus(Event("camera", data={"state": "online" if step % 2 else "dark"}, media_s=step))
    health = log.summary(1000)["health"]
    assert (health["blind_s"], len(health["blind"])) == (500, 100)
    assert health["blind"][-1] == {"from_s": 998, "to_s": 999, "reason": "dark"}
