from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.sources.clock import Clock


def placed(stamps):
    clock = Clock(0.04)
    return [clock.place(stamp, following) for stamp, following in pairwise([*stamps, None])]


@pytest.mark.parametrize(
    ("stamps", "times"),
    [
        pytest.param([3600, 3600.1, 3600.2], [0, 0.1, 0.2], id="late start"),
        pytest.param([None, None, None], [0, 0.04, 0.08], id="no stamps"),
        pytest.param([None, 5, 5.1], [0, 0.04, 0.14], id="first stamp missing"),
        pytest.param([0, 0.1, 8, 8.1], [0, 0.1, 8, 8.1], id="a real gap"),
        pytest.param([9, 9.1, 9.2, 0, 0.1], [0, 0.1, 0.2, 0.3, 0.4], id="restart"),
        pytest.param([0, 0.1, 9000, 0.3, 0.4], [0, 0.1, 0.15, 0.3, 0.4], id="one damaged stamp"),
        pytest.param([0, 0.1, 0.1, 0.3], [0, 0.1, 0.125, 0.3], id="a repeated stamp"),
    ],
)
def test_stamps(stamps, times):
    assert placed(stamps) == pytest.approx(times)


@given(st.lists(st.none() | st.floats(-1e5, 1e5), min_size=1, max_size=40))
def test_time_starts_at_zero_and_always_rises(stamps):
    times = placed(stamps)
    assert times[0] == 0 and all(earlier < later for earlier, later in pairwise(times))


def test_a_stated_duration_of_one_tick_gives_way_to_the_measured_step():
    clock = Clock(1 / 60)
    for stamp in (0, 0.04, 0.08):
        clock.place(stamp)
    assert (clock.duration(0.001), clock.duration(0.08)) == pytest.approx((0.04, 0.08))
