"""Changing a running camera's rules."""

import numpy as np
import pytest
import supervision as sv

from pipeline.config.settings import SourceSettings
from pipeline.errors import SourceError
from pipeline.results.record import SourceRecord
from pipeline.results.rulebook import Rulebook
from pipeline.rules.protocol import Scene

SIZE = (400, 400)
GATE, WHOLE = [[0, 200], [400, 200]], [[0, 0], [400, 0], [400, 400], [0, 400]]
CALIBRATION = [{"pixel": pixel, "metres": [pixel[0] / 10, pixel[1] / 10]} for pixel in WHOLE]


def settings(**keys):
    return SourceSettings(input="camera", **keys)


def started(**keys):
    book = Rulebook(SourceRecord("north", "camera", "camera", camera={"state": "online"}), settings(**keys))
    book.lay_out(SIZE, live=True)
    return book


def drive(book, frames):
    """A car goes down at 10 m/s, and is on y=200 at frame 15."""
    events = []
    for index in frames:
        tracks = sv.Detections(
            np.array([[180.0, 30, 220, 70]]) + [0, index * 10] * 2,
            confidence=np.ones(1),
            tracker_id=np.ones(1, int),
            data={"class_name": np.array(["car"])},
        )
        scene = Scene(index / 10, SIZE, tracks, end_s=(index + 1) / 10)
        book.count(result := book.apply(index, scene), scene)
        events += [event for event in result.events if event.rule]
    return events


def told(events):
    return [(event.type, event.rule) for event in events]


def test_rules_that_stay_the_same_keep_what_they_know():
    book = started(lines={"gate": GATE}, zones={"yard": WHOLE}, calibration=CALIBRATION)
    assert told(drive(book, range(16))) == [("zone_enter", "yard")]
    lines = {"far": [[0, 280], [400, 280]], "gate": GATE}
    book.change(settings(lines=lines, zones={"yard": WHOLE}, calibration=CALIBRATION))
    events = drive(book, range(16, 32))
    assert told(events) == [("crossing", "gate"), ("crossing", "far")]
    assert [event.data["speed_kmh"] for event in events] == pytest.approx([36, 36], abs=1)


def test_a_rule_that_is_taken_away_ends_what_it_has_open_and_keeps_its_counts():
    book = started(lines={"gate": GATE}, zones={"yard": WHOLE})
    drive(book, range(20))
    book.change(settings())
    assert told(drive(book, range(20, 25))) == [("zone_exit", "yard")]
    assert (book.shapes, book.record.tally.counts["gate"]["down"]) == ((), {"car": 1})


def test_settings_that_do_not_fit_the_picture_change_nothing():
    book = started(lines={"gate": GATE})
    with pytest.raises(SourceError):
        book.change(settings(lines={"gate": {"points": GATE, "directions": {"left": "out"}}}))
    assert told(drive(book, range(20))) == [("crossing", "gate")]
