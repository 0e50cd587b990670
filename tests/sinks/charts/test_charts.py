from datetime import datetime
from itertools import pairwise
from xml.etree import ElementTree
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sinks.charts import Span, bar_chart, clock_axis, footage_axis, timeline

ZONES = [ZoneInfo(name) for name in ("UTC", "Europe/Berlin", "Asia/Kathmandu", "America/Santiago")]
HOSTILE = '</text><script>"&'


@given(st.floats(7e8, 4e9), st.floats(-3, 9), st.sampled_from(ZONES))
def test_bins_cover_any_range_and_are_few(start, power, zone):
    end = start + 10**power
    for axis in (clock_axis(start, end, zone), footage_axis(start, end)):
        assert axis.edges[0] <= start < axis.edges[1] and axis.edges[-2] < end <= axis.edges[-1]
        assert all(left < right for left, right in pairwise(axis.edges))
        assert len(axis.names) == len(axis.edges) - 1 <= 64 and len(axis.ticks) <= 10


def test_days_follow_the_wall_clock():
    start = datetime(2027, 3, 27, 9, tzinfo=ZONES[1]).timestamp()
    axis = clock_axis(start, start + 2 * 86_400, ZONES[1], most_bins=3)
    assert [(right - left) / 3600 for left, right in pairwise(axis.edges)] == [24, 23, 24]
    assert axis.names == ["Sat 27 Mar", "Sun 28 Mar", "Mon 29 Mar"]


def test_bars_are_to_scale_and_names_stay_text():
    chart = ElementTree.fromstring(bar_chart({"car": [1, 4], HOSTILE: [0, 4]}, footage_axis(0, 2), HOSTILE))
    heights = [float(rect.get("height")) for group in chart.iter("g") for rect in group.iter("rect")]
    assert heights == pytest.approx([150 / 8, 75, 75], abs=0.1)
    assert HOSTILE in "".join(chart.itertext()) and not list(chart.iter("script"))


def test_a_timeline_of_very_many_changes_stays_small_and_shows_the_longer_state():
    spans = [
        Span(at + a, at + b, state) for at in range(6000) for a, b, state in ((0, 0.7, "a"), (0.7, 1, "b"))
    ]
    chart = timeline([("row", spans)], footage_axis(0, 6000), "", {"a": "red", "b": "blue"})
    assert [path.get("d") for path in ElementTree.fromstring(chart).iter("path")] == ["M0 0h1000v1h-1000z"]
