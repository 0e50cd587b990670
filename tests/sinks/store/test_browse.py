import json
import random
from collections import Counter
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sinks.store import Store
from sinks.store.browse import counts_over_time, newest, time_span
from sinks.store.query import Filter
from tests.sinks.making import event

NAMES = ["a", "b'; DROP TABLE events; --", "雾"]
TIMES = [f"2027-01-0{day}T00:00:00.000Z" for day in range(1, 8)]
EDGES = [datetime.fromisoformat(time).timestamp() for time in TIMES]
_dice = random.Random(0)
EVENTS = [
    event(
        number,
        source=_dice.choice(NAMES),
        type=_dice.choice(NAMES[:2]),
        label=_dice.choice([*NAMES[:2], None]),
        rule=_dice.choice([NAMES[2], None]),
        time=_dice.choice([*TIMES, None]),
        data=_dice.choice([{}, {"direction": "up"}]),
    )
    for number in range(200)
]
names = st.lists(st.sampled_from(NAMES), max_size=2)
times = st.none() | st.sampled_from(TIMES)
filters = st.builds(Filter, names, names, names, names, times, times)


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    with Store(tmp_path_factory.mktemp("browse"), create=True) as store:
        store.commit(EVENTS, {})
        yield store


def searched(wanted):
    for e in EVENTS:
        pairs = zip((e.source, e.type, e.label, e.rule), vars(wanted).values(), strict=False)
        late_enough = not wanted.since or (e.time and e.time >= wanted.since)
        early_enough = not wanted.until or (e.time and e.time < wanted.until)
        if all(value in allowed for value, allowed in pairs if allowed) and late_enough and early_enough:
            yield e


@given(wanted=filters, limit=st.integers(5, 60))
def test_pages_list_every_match_once_and_newest_first(filled, wanted, limit):
    pages = [newest(filled, wanted, limit)]
    while pages[-1].before:
        pages.append(newest(filled, wanted, limit, pages[-1].before))
    expected = sorted(searched(wanted), key=lambda e: (e.time or "", e.frame), reverse=True)
    assert [found for page in pages for found in page.events] == [json.loads(e.to_json()) for e in expected]
    assert all(len(page.events) == limit for page in pages[:-1])


@given(wanted=filters)
def test_counts_agree_with_a_plain_search(filled, wanted):
    expected = Counter(
        ((e.type, e.rule, e.label, e.data.get("direction")), TIMES.index(e.time))
        for e in searched(wanted)
        if e.time in TIMES[:-1]
    )
    counts = counts_over_time(filled, wanted, EDGES)
    assert {(kind, i): n for kind, row in counts.items() for i, n in enumerate(row) if n} == expected


def test_the_span_of_times(filled, store):
    assert time_span(filled) == time_span(filled, "a") == (EDGES[0], EDGES[-1])
    assert time_span(store) is time_span(filled, "absent") is None
