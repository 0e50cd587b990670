import random
from datetime import datetime, timedelta

import pytest

from pipeline.config.classes import with_model_classes
from pipeline.config.hours import Hours
from pipeline.config.loading import load_settings
from pipeline.errors import UsageError
from tests.pipeline.rules.site.plant import CLASSES, settings_for

MONDAY = datetime(2027, 12, 20)
SQUARE = [[0, 0], [1, 0], [1, 1], [0, 1]]


def test_hours_as_people_write_them(tmp_path):
    (config := tmp_path / "site.yaml").write_text(
        "safety:\n  working_hours:\n    Mon - Fri: 7:00 to 12:00, 13.00-18.00\n    Saturday: [22:00-02:00]\n"
        "    sun:\n    2027-12-24: Closed\n"
    )
    hours = load_settings(config).safety.working_hours
    open_at = [(0, 7), (3, 17.9), (5, 23), (6, 1.9)]
    closed_at = [(0, 1), (0, 6.9), (1, 12.5), (3, 18), (4, 10), (6, 2)]
    assert all(hours.include(MONDAY + timedelta(day, hours=hour)) for day, hour in open_at)
    assert not any(hours.include(MONDAY + timedelta(day, hours=hour)) for day, hour in closed_at)
    assert Hours.model_validate(hours.model_dump()) == hours


def test_a_span_and_its_reverse_share_out_the_day():
    rng = random.Random(0)
    for _ in range(200):
        start, end = (f"{minute // 60}:{minute % 60:02}" for minute in rng.sample(range(1440), 2))
        moment = MONDAY + timedelta(minutes=rng.randrange(7 * 1440))
        spans = Hours.model_validate(f"{start}-{end}"), Hours.model_validate(f"{end}-{start}")
        assert spans[0].include(moment) != spans[1].include(moment)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"safety": {"working_hours": {"weekdays": "07:00-18:00"}}}, "'weekdays' is not a day"),
        ({"safety": {"working_hours": {"mon": "7am-6pm"}}}, "24-hour clock"),
        ({"safety": {"working_hours": {"mon-fri": "07:00-18:00", "fri": "closed"}}}, "friday is given twice"),
        ({"zones": {"pit": {"points": SQUARE, "hours": "07:00-18:00"}}}, "Add 'forbidden'"),
        ({"zones": {"pit": {"points": SQUARE, "forbidden": "persn"}}}, "no class 'persn'"),
        ({"zones": {"pit": {"points": SQUARE, "forbidden": "person"}}, "safety": False}, "'safety' is off"),
        ({"classes": "person"}, "'activity' needs machines"),
        ({"classes": "excavator"}, "no person is tracked"),
        ({"machines": "excavator, person"}, "both a machine and a person"),
    ],
)
def test_what_could_never_work_is_refused(options, message):
    with pytest.raises(UsageError, match=message):
        settings_for(**options)


@pytest.mark.parametrize(
    ("classes", "options", "machines"),
    [
        (["car", "truck", "person"], {}, None),
        (["car", "truck", "person"], {"activity": True}, ["truck"]),
        (CLASSES, {}, ["dump_truck", "excavator", "wheel_loader"]),
        (["Tower Crane", "hat"], {}, ["Tower Crane"]),
    ],
)
def test_a_roads_trucks_are_not_machines(classes, options, machines):
    [source] = load_settings(None, {"sources": ["clip.mp4"], **options}).sources
    assert with_model_classes(source, classes).machines == machines
