from hypothesis import given
from hypothesis import strategies as st

from pipeline.rules.zones import ZoneRule
from tests.pipeline.rules.paths import events_along

SQUARE = [(200, 200), (600, 200), (600, 600), (200, 600)]


def story(xs, dwell_s=10, **options):
    events = events_along(ZoneRule("yard", SQUARE, dwell_s, **options), [x and (x, 400) for x in xs])
    return [(event.type, event.data.get("duration_s"), event.data["occupancy"]) for event in events]


def test_a_visit_enters_dwells_once_and_exits():
    assert story([100, 300, 300, 300, 300, 700], dwell_s=2) == [
        ("zone_enter", None, 1),
        ("dwell", 2, 1),
        ("zone_exit", 3, 0),
    ]


def test_jitter_on_the_edge_and_being_hidden_are_one_visit():
    assert [kind for kind, *_ in story([100, 202, 197, 203, None, 198, 300, 100])] == [
        "zone_enter",
        "zone_exit",
    ]


def test_a_track_that_ends_inside_exits():
    assert story([300, 300]) == [("zone_enter", None, 1), ("zone_exit", 1, 0)]


def test_it_is_the_foot_of_the_box_that_must_be_inside():
    rule = ZoneRule("yard", SQUARE, 10)
    assert events_along(rule, [(400, 190)]) and not events_along(rule, [(400, 590)])


def test_other_classes_are_ignored():
    assert story([300, 300], classes=["person"]) == []


@given(st.lists(st.integers(1, 800), min_size=1, max_size=30))
def test_every_entry_has_its_exit(xs):
    kinds = [kind for kind, *_ in story(xs, dwell_s=100)]
    assert kinds == ["zone_enter", "zone_exit"] * (len(kinds) // 2)
