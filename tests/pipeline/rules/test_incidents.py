import json
from functools import reduce

from pipeline.rules.incidents import endings, with_event
from sinks.event import Event


def left_open(*events):
    return list(endings(json.loads(json.dumps(reduce(with_event, events, {}))), 10.0))


def test_only_what_has_not_ended_is_ended():
    ends = left_open(
        Event("stopped", "road", 1, data={"state": "start"}, media_s=1.0),
        Event("stopped", "road", 2, data={"state": "start"}, media_s=4.0),
        Event("stopped", "road", 1, data={"state": "end"}, media_s=5.0),
        Event("camera", data={"state": "online"}, media_s=5.0),
    )
    assert [(end.track_id, end.data) for end in ends] == [
        (2, {"duration_s": 6.0, "interrupted": True, "state": "end"})
    ]


def test_a_zone_is_emptied():
    ends = left_open(*(Event("zone_enter", "yard", track_id, media_s=0.0) for track_id in (1, 2)))
    assert [(end.type, end.data["occupancy"]) for end in ends] == [("zone_exit", 1), ("zone_exit", 0)]


def test_one_person_near_two_machines_is_two_incidents():
    changes = [("start", 7), ("start", 8), ("end", 7)]
    ends = left_open(
        *(
            Event("proximity", None, 1, data={"state": s, "other_track_id": n}, media_s=0.0)
            for s, n in changes
        )
    )
    assert [end.data["other_track_id"] for end in ends] == [8]
