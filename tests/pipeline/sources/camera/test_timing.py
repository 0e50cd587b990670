from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.sources.camera.backoff import Backoff
from pipeline.sources.camera.timing import CaptureClock, Pacer, PacketClock


@pytest.mark.parametrize(
    ("stamps_s", "times_s"),
    [
        ([7.0, 7.3, 7.1, 7.2], [0, 0.3, 0.1, 0.2]),
        ([50.0, 50.1, 0.0, 0.1], [0, 0.1, 0.2, 0.3]),
        ([0.0, 0.1, 9000.0, 9000.1], [0, 0.1, 0.2, 0.3]),
        ([None, 3.0, 3.1, None], [0, 0.1, 0.2, 0.3]),
        ([4.0, 4.0, 4.0, 4.0], [0, 0.1, 0.2, 0.3]),
    ],
    ids=["reordered", "restarted", "leaping", "missing", "stuck"],
)
def test_packets_are_placed_by_their_stamps_while_those_make_sense(stamps_s, times_s):
    clock = PacketClock(0.04)
    assert [clock.place(stamp_s, n / 10) for n, stamp_s in enumerate(stamps_s)] == pytest.approx(times_s)


def test_a_gap_is_believed_in_a_recording_or_when_it_was_waited_through():
    for arrivals_s in ([None, None], [0, 9]):
        clock = PacketClock(0.04)
        assert [clock.place(*pair) for pair in zip([1, 10], arrivals_s, strict=True)] == [0, 9]


@given(st.lists(st.tuples(st.none() | st.floats(-1e6, 1e6), st.floats(0, 5)), min_size=1))
def test_no_stamp_moves_time_far_from_the_arrivals(packets):
    clock, now_s, latest_s = PacketClock(0.04), 0.0, 0.0
    for stamp_s, waited_s in packets:
        now_s += waited_s
        time_s = clock.place(stamp_s, now_s)
        assert latest_s - 2.01 <= time_s <= latest_s + waited_s + 2.01
        latest_s = max(latest_s, time_s)


@given(st.randoms(use_true_random=False), st.floats(0.999, 1.001))
def test_capture_times_neither_jitter_nor_drift(generator, speed):
    clock, delays_s = CaptureClock(), [generator.uniform(0, 0.4) for _ in range(7)] + [0]
    for second in range(2000):
        arrived_s = 500 + second + delays_s[second % 8]
        captured_s = clock.captured_s(second * speed, arrived_s)
        assert captured_s <= arrived_s + 1e-9
        assert second < 8 or captured_s == pytest.approx(500 + second, abs=0.03)


def test_a_segment_is_spread_over_a_little_less_than_its_length():
    pacer, now_s, released_s = Pacer(), 100.0, []
    for number in range(50):
        now_s += pacer.wait_s(3 + number / 25, now_s)
        released_s.append(now_s)
    assert all(0.036 < later - earlier < 0.04 for earlier, later in pairwise(released_s))
    assert pacer.wait_s(5000, now_s) == 0


def test_waits_grow_to_a_limit_and_start_over_only_after_steady_video():
    backoff = Backoff()
    waits_s = [backoff.wait_s(0, False) for _ in range(2000)]
    assert waits_s[:5] == sorted(waits_s[:5]) and waits_s[0] <= 0.5 and 6 <= waits_s[-1] <= 8
    assert backoff.wait_s(1, False) >= 6 and backoff.wait_s(60, False) <= 0.5


def test_a_refused_login_is_tried_three_times_in_the_first_half_hour():
    backoff = Backoff()
    assert [backoff.wait_s(0, True) for _ in range(4)] == [60, 600, 1800, 1800]
