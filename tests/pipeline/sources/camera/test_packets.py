from itertools import pairwise

import av
from hypothesis import given
from hypothesis import strategies as st

from pipeline.sources.camera.packets import Arrival, PacketQueue


def arrival(number, group, size=1):
    packet = av.Packet(size)
    packet.pts, packet.is_keyframe = number, number % group == 0
    return Arrival(packet, number / 10, number / 10, number / 10)


@given(st.integers(1, 80), st.lists(st.integers(0, 70), min_size=1, max_size=12))
def test_what_comes_out_is_recent_decodable_and_accounted_for(group, bursts):
    queue, sent, taken, dropped = PacketQueue(), 0, [], 0
    for burst in [*bursts, *[0] * 35]:
        for _ in range(burst):
            queue.put(arrival(sent, group))
            sent += 1
        got, lost = queue.get(0)
        dropped += lost
        if got:
            assert sent - got.packet.pts <= 31
            taken.append(got.packet)
    assert len(taken) + dropped == sent
    assert all(later.is_keyframe or later.pts == earlier.pts + 1 for earlier, later in pairwise(taken))


def test_a_short_delay_drops_nothing():
    queue = PacketQueue()
    for number in range(10):
        queue.put(arrival(number, 2))
    assert [queue.get(0)[0].packet.pts for _ in range(10)] == list(range(10))


def test_large_packets_are_bounded_by_bytes():
    queue = PacketQueue()
    for number in range(3):
        queue.put(arrival(number, 1, 30_000_000))
    assert queue.get(0)[1] == 2
