import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sinks.store import Store, query
from sinks.store.query import Filter, before_last, matching
from tests.sinks.making import event, numbers

NAMES = ["a", "b'; DROP TABLE events; --", "%", "雾"]
TIMES = [f"2027-01-0{day}T00:00:00.000Z" for day in range(1, 8)]
_dice = random.Random(0)
EVENTS = [
    event(
        number,
        source=_dice.choice(NAMES),
        type=_dice.choice(NAMES),
        label=_dice.choice([*NAMES, None]),
        rule=_dice.choice([*NAMES, None]),
        time=_dice.choice([*TIMES[number // 100 :][:3], None]),
    )
    for number in range(500)
]
names = st.lists(st.sampled_from(NAMES), max_size=3)
times = st.none() | st.sampled_from(TIMES)


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    with Store(tmp_path_factory.mktemp("query"), create=True) as store, pytest.MonkeyPatch.context() as patch:
        patch.setattr(query, "_PAGE", 7)
        patch.setattr(query, "_FEW", 30)
        store.commit(EVENTS, {})
        yield store


@given(wanted=st.builds(Filter, names, names, names, names, times, times), last=st.integers(0, 60))
def test_pages_agree_with_a_plain_search(filled, wanted, last):
    def matches(e):
        pairs = zip((e.source, e.type, e.label, e.rule), vars(wanted).values(), strict=False)
        late_enough = not wanted.since or (e.time and e.time >= wanted.since)
        early_enough = not wanted.until or (e.time and e.time < wanted.until)
        return all(value in allowed for value, allowed in pairs if allowed) and late_enough and early_enough

    def found(after):
        return numbers(body for page in matching(filled, wanted, after, 500) for body in page)

    expected = [e.frame for e in EVENTS if matches(e)]
    assert found(0) == expected
    assert found(before_last(filled, wanted, last, 500)) == expected[max(0, len(expected) - last) :]
