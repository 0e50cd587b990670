"""A report's figures, from stores with made-up events."""

import codecs
from collections import Counter
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from sinks.errors import OutputError
from sinks.event import timestamp
from sinks.jpeg import jpeg
from sinks.report import Scope, report_html, write_report
from sinks.store.retention import expire
from tests.sinks.making import event
from tests.sinks.report.reading import Report

START = datetime(2027, 3, 27, tzinfo=UTC)
HOUR = 3600
HOSTILE = '=HYPERLINK("x")<script>alert(1)</script>,雾'


def at(time_s, kind, source="north", timed=True, late_s=0, **fields):
    """`late_s` is how long Scenewatch had been stopped by then."""
    time = timestamp(START + timedelta(seconds=time_s + late_s)) if timed else None
    own = {key: fields.pop(key) for key in ("rule", "label", "track_id", "box") if key in fields}
    return event(round(time_s), type=kind, source=source, time=time, media_s=time_s, data=fields, **own)


def crossing(time_s, direction="down", **fields):
    return at(time_s, "crossing", **{"rule": "gate", "label": "car", "direction": direction} | fields)


def clear(**fields):
    return at(0, "visibility", band="clear", **fields)


def report(store, events=(), records=None, **scope):
    store.commit(events, {name: {"name": name} | record for name, record in (records or {}).items()})
    return Report(report_html(store.path.parent, Scope(**{"zone": UTC} | scope)))


def hourly(store, hours=96):
    events = [clear(), *(crossing(hour * HOUR + 60, speed_kmh=hour) for hour in range(hours))]
    store.commit(events, {"north": {"name": "north", "duration_s": hours * HOUR}})


def test_every_crossing_is_in_one_interval_across_a_change_of_the_clocks(store):
    hourly(store)
    page = report(store, zone=ZoneInfo("Europe/Berlin"))
    rows = page.table("counts-over-time.csv")
    assert sum(int(row["count"]) for row in rows) == 96 == int(page.figure("crossings counted"))
    assert sum(float(row["seen_s"]) for row in rows) == pytest.approx(96 * HOUR)
    starts = [row["start"] for row in rows if row["count"] == "1"]
    assert starts[0] == "2027-03-27 01:00:00" and "2027-03-28 02:00:00" not in starts
    assert {row["zone"] for row in rows} == {"UTC+0100", "UTC+0200"} and "A typical day" in page


def test_a_range_takes_its_start_and_not_its_end(store):
    hourly(store)
    since = START.timestamp() + 10 * HOUR + 60
    page = report(store, [clear(source="old", timed=False)], since=since, until=since + 21 * HOUR)
    assert (page.figure("crossings counted"), page.figure("of footage")) == ("21", "21 h")
    [speeds, _] = page.table("speeds.csv")
    assert [speeds[key] for key in ("Mean", "85th percentile", "Top")] == ["20.0", "27.0", "30.0"]
    assert "no known start time: 1 source" in page
    assert report(store, since=0, until=2 * HOUR, in_footage=True).figure("crossings counted") == "2"
    assert "no footage in this range" in report(store, until=1e9)


def test_outages_fog_and_a_stop_are_told_apart(store):
    events = [
        clear(),
        at(100, "camera", state="offline", reason="no answer"),
        at(160, "camera", state="online"),
        at(200, "visibility", band="severe"),
        at(240, "visibility", band="poor"),
        at(300, "camera", state="online", late_s=600),
    ]
    page = report(store, events, {"north": {"duration_s": 400, "camera": {"state": "online"}}})
    seconds = Counter()
    for row in page.table("visibility.csv"):
        seconds[row["state"]] += float(row["duration_s"])
    assert seconds == {"clear": 140, "offline": 60, "severe": 40, "poor": 160}
    assert page.figure("of the time with a usable picture") == "75%"
    assert "For 10 min between runs" in page and "no answer" in page


def test_events_that_retention_deleted_are_not_reported_as_a_quiet_road(store):
    hourly(store, 10)
    with store.transaction() as connection:
        connection.execute("UPDATE events SET stored_at = 0 WHERE media_s < ?", (6 * HOUR,))
    expire(store, 1)
    page = report(store)
    assert (page.figure("crossings counted"), page.figure("of footage")) == ("4", "3 h 59 min")


def test_machine_time_is_cut_to_the_range(store):
    def stretch(start_s, end_s, state):
        times = {"start_s": start_s, "duration_s": end_s - start_s, "start": at(start_s, "").time}
        return at(end_s, "machine_time", track_id=7, label="excavator", state=state, **times)

    events = [clear(), stretch(0, 60, "working"), stretch(60, 80, "unobserved"), stretch(80, 100, "idle")]
    assert report(store, events).figure("machine utilisation") == "75%"
    [row] = report(store, since=START.timestamp() + 50, until=START.timestamp() + 90).table("utilisation.csv")
    assert (row["machine"], row["utilisation"], row["idle_s"]) == ("excavator 7", "0.5", "10.0")


def test_a_visit_that_was_cut_in_two_counts_once(store):
    truck = {"rule": "pit", "label": "truck", "track_id": 1}
    events = [
        clear(),
        at(50, "machine_time", state="idle", start_s=0, duration_s=50, **truck),
        at(50, "visit", duration_s=40, interrupted=True, **truck),
        at(70, "visit", duration_s=20, continued=True, **truck),
    ]
    [row] = report(store, events).table("visit-totals.csv")
    assert (row["visits"], row["mean_s"]) == ("1", "60.0")


def test_a_rare_incident_is_not_hidden_by_common_ones(store):
    (store.path.parent / "media").mkdir()
    for name in ("media/wrong.jpg", "private.jpg"):
        (store.path.parent / name).write_bytes(jpeg(np.zeros((90, 160, 3), np.uint8), 50))
    wrong = {"track_id": 1, "box": [150, 80, 160, 90], "since_s": 3}
    events = [
        clear(),
        at(5, "wrong_way", state="start", snapshot="media/wrong.jpg", **wrong),
        at(9, "wrong_way", state="end", duration_s=6, snapshot="media/gone.jpg", **wrong),
        *(
            at(n, "speeding", state="start", track_id=n, snapshot="media/../private.jpg")
            for n in range(10, 99)
        ),
    ]
    page = report(store, events)
    assert page.figure("incidents") == "90" and "For 6.0 s" in page
    assert [image["alt"] for image in page.all("img")] == ["Wrong-way driver, as it began"]
    assert page.table("incidents.csv")[-1]["start"] == "2027-03-27 00:00:03"


def test_thousands_of_files_share_charts_and_failures_come_with_reasons(store):
    names = [f"{camera}_20270327_{n:04}" for camera in ("east", "west") for n in range(600)]
    events, records = [], {"bad": {"input": "/home/me/bad.mp4", "status": "failed", "error": "empty file"}}
    for number, name in enumerate(names):
        placed = {"source": name, "late_s": number % 600 * 10}
        events += [clear(**placed), crossing(4, **placed)]
        records[name] = {"input": f"/home/me/{name}.mp4", "duration_s": 10, "status": "ok"}
    page = report(store, events, records)
    totals = [(row["Source"], row["Total"]) for row in page.table("count-totals.csv")]
    assert totals == [("me/east (600 sources)", "600"), ("me/west (600 sources)", "600")]
    assert len(page.table("sources.csv")) == 1201 and "1 file not read" in page and "empty file" in page
    assert "/home" not in page.html and len(page.html) < 400_000


def test_names_stay_text_and_no_cell_is_a_formula(store):
    named = {"source": HOSTILE, "rule": HOSTILE, "label": HOSTILE}
    events = [
        clear(source=HOSTILE),
        crossing(1, HOSTILE, speed_kmh=5, **named),
        at(2, "zone_enter", **named),
        at(3, "stopped", state="start", **named),
        at(4, "camera", source=HOSTILE, state="offline", reason=HOSTILE),
        at(5, "track", **named),
    ]
    page = report(
        store, events, {HOSTILE: {"status": "partial", "error": HOSTILE, "input": "@a"}}, title=HOSTILE
    )
    assert HOSTILE in page and not page.all("script")
    for name in (link["download"] for link in page.all("a") if "download" in link):
        assert page.download(name).startswith(codecs.BOM_UTF8)
        cells = [cell for row in page.table(name) for pair in row.items() for cell in pair]
        assert f"'{HOSTILE}" in cells and not [cell for cell in cells if cell.startswith(("=", "@"))]


def test_users_own_events_may_hold_anything(store):
    odd = {
        "direction": 3,
        "speed_kmh": "fast",
        "crossed_s": [1],
        "duration_s": {},
        "start": 5,
        "since_s": "x",
    }
    kinds = ("crossing", "zone_exit", "machine_time", "stopped", "visibility", "camera", "other")
    events = [at(n, kind, **data) for data in ({}, odd | {"state": "start"}) for n, kind in enumerate(kinds)]
    assert report(store, sorted(events, key=lambda each: each.media_s)).figure("crossings counted") == "2"


def test_a_table_that_is_too_long_says_so(store, monkeypatch):
    monkeypatch.setattr("sinks.report.tables._LARGEST_DOWNLOAD", 20_000)
    hourly(store)
    assert len(report(store).table("counts-over-time-first-100-rows.csv")) == 100


def test_an_empty_store_has_a_report_and_another_file_is_never_replaced(store):
    path = write_report(store.path.parent)
    assert write_report(store.path.parent) == path
    path.write_text("mine")
    with pytest.raises(OutputError, match="left as it is"):
        write_report(store.path.parent)
    assert path.read_text() == "mine"
