from itertools import pairwise
from pathlib import Path

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sinks.evidence import clips
from sinks.evidence.clips import Reel, clip_stamps
from tests.footage import write_clip


@given(st.lists(st.floats(-100, 100), min_size=1, max_size=40))
def test_any_times_give_stamps_that_a_container_accepts(times_s):
    stamps = clip_stamps(times_s)
    assert all(dts <= pts and duration > 0 for pts, dts, duration in stamps)
    assert all(earlier[1] < later[1] for earlier, later in pairwise(stamps))
    assert len({pts for pts, _, _ in stamps}) == len(stamps)


@pytest.fixture
def saved():
    return []


@pytest.fixture
def reel(tmp_path, saved):
    with av.open(str(write_clip(tmp_path / "a.mp4", seconds=0.1))) as source:
        return Reel(source.streams.video[0], 3, 2, saved.append)


def play(reel, seconds, group=2):
    for second in seconds:
        packet = av.Packet(100)
        packet.is_keyframe = second % group == 0
        reel.add(second, packet)


def times_of(clip):
    return [time_s for time_s, _ in clip.packets]


def test_a_clip_starts_on_a_keyframe_waits_for_its_post_roll_and_is_shared(reel, saved):
    play(reel, range(101))
    assert reel.cut(100, Path("a")) == (Path("a.mp4"), 4)
    assert reel.cut(100.5, Path("b")) == (Path("a.mp4"), 4.5)
    assert not saved
    play(reel, range(101, 110))
    assert reel.cut(102, Path("c"))[0] == Path("c.mp4")
    assert times_of(saved[0]) == list(range(96, 104))
    assert times_of(saved[1])[:8] == list(range(98, 106))


def test_closing_saves_what_there_is(reel, saved):
    assert reel.cut(0, Path("nothing")) is None
    play(reel, range(3))
    reel.cut(2, Path("a"))
    reel.close()
    assert times_of(saved[0]) == [0, 1, 2]


def test_old_packets_are_forgotten_even_without_keyframes(reel, saved, monkeypatch):
    play(reel, range(1000))
    reel.cut(0, Path("long-ago"))
    assert times_of(saved[0])[0] > 980
    monkeypatch.setattr(clips, "MAX_CLIP_BYTES", 5000)
    play(reel, range(1001, 1100), group=10_000)
    assert reel.cut(1099, Path("a")) is None
