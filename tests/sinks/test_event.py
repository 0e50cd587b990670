import json
from datetime import UTC, datetime, timedelta, timezone
from importlib.resources import files

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

import scenewatch
from sinks.event import timestamp
from tests.audit import stored
from tests.footage import ColourDetector, write_clip
from tests.servers.camera import CameraServer, require_mediamtx
from tests.sinks.making import event

SCHEMA = json.loads(files("sinks").joinpath("event.schema.json").read_text())
VALIDATOR = Draft202012Validator(SCHEMA, format_checker=Draft202012Validator.FORMAT_CHECKER)
RULES = {
    "lines": {"gate": "0,90,320,90"},
    "zones": {"yard": {"points": "0,40,320,40,320,140,0,140", "dwell_s": 0.3}},
}


def valid_events(out):
    events = [json.loads(body) for body in stored(out)]
    for found in events:
        VALIDATOR.validate(found)
    return events


def test_a_files_events_match_the_published_schema(tmp_path):
    Draft202012Validator.check_schema(SCHEMA)
    source = {"input": write_clip(tmp_path / "a.mp4"), "start": "2027-01-03T08:00:00+01:00"}
    scenewatch.run(source, detector=ColourDetector(), out=tmp_path / "out", video=False, **RULES).wait()
    events = valid_events(tmp_path / "out")
    assert {e["type"] for e in events} == {
        "visibility",
        "track",
        "crossing",
        "zone_enter",
        "zone_exit",
        "dwell",
    }
    assert all(list(e) == SCHEMA["required"] for e in events)
    assert not any(VALIDATOR.is_valid(e | {"data": {}}) for e in events)


def test_a_cameras_events_match_the_published_schema(tmp_path):
    require_mediamtx()
    evidence = {"snapshots": "camera", "clips": "camera"}
    with CameraServer(tmp_path) as server, server.publish("a", write_clip(tmp_path / "a.mp4")):
        run = scenewatch.run(
            server.url("a"), detector=ColourDetector(), out=tmp_path / "out", evidence=evidence
        )
        for state in (e.data.get("state") for result in run for e in result.events):
            if state == "online":
                server.kill()
            elif state == "offline":
                run.stop()
    assert {"snapshot", "reason"} <= {key for e in valid_events(tmp_path / "out") for key in e["data"]}


def test_numpy_values_become_plain():
    body = json.loads(event(1, track_id=np.int64(3), data={"at": np.float32([1, 2])}).to_json())
    assert (body["track_id"], body["data"]) == (3, {"at": [1, 2]})


@pytest.mark.parametrize(
    "fields",
    [
        {"label": 3},
        {"rule": "\ud800"},
        {"type": ""},
        {"track_id": "7"},
        {"box": [1]},
        {"data": {"x": np.nan}},
    ],
)
def test_an_event_that_would_break_the_store_or_the_schema_is_refused(fields):
    with pytest.raises((TypeError, ValueError)):
        event(1, **fields).to_json()


zones = st.integers(-720, 840).map(lambda minutes: timezone(timedelta(minutes=minutes)))


@given(
    st.lists(st.datetimes(datetime(2, 1, 1), datetime(9998, 1, 1), timezones=zones), min_size=2, max_size=5)
)
def test_timestamps_sort_like_their_moments(moments):
    stamps = [timestamp(moment) for moment in sorted(moments)]
    assert stamps == sorted(stamps)
    assert (
        timedelta(0)
        <= min(moments).astimezone(UTC) - datetime.fromisoformat(stamps[0])
        < timedelta(milliseconds=1)
    )
