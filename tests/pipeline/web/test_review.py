import csv
import json

import cv2
import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from sinks.event import Event
from sinks.store import Store
from sinks.store.outbox import Outbox
from tests.footage import shows
from tests.pipeline.web.consoles import events, served


@pytest.fixture
def client(results):
    with served(results) as client:
        yield client


def test_sources_have_their_totals(client):
    north, south = client.get("/api/sources").json()["sources"]
    assert (north["state"], north["kind"], south["name"]) == ("ok", "file", "south")
    assert north["counts"] == {"<b>gate": {"down": {"car": 1}, "up": {"truck": 1}}}
    assert client.get("/api/sources", params={"search": "SOU"}).json()["total"] == 1
    assert client.get("/api/sources/west").status_code == 404


def test_events_are_filtered_and_paged(client, results):
    assert [e["label"] for e in events(client, source="north", type="crossing")] == ["truck", "car"]
    assert [e["label"] for e in events(client, type="crossing", since="2027-01-03T08:00:02Z")] == ["truck"]
    assert len(events(client, type="crossing", label=["car", "' OR 1 --"])) == 2
    ids, query = [], {"limit": 2}
    while query.get("before", 0) is not None:
        page = client.get("/api/events", params=query).json()
        ids, query["before"] = ids + [event["id"] for event in page["events"]], page["next"]
    stored = [json.loads(line)["id"] for line in (results / "events.jsonl").read_text().splitlines()]
    assert sorted(ids) == sorted(stored)


@pytest.mark.parametrize("query", ["since=soon", "since=1h&until=2h", "limit=0", f"before={10**30}"])
def test_a_wrong_filter_gets_one_line(client, query):
    answer = client.get(f"/api/events?{query}")
    assert answer.status_code == 422 and answer.json()["detail"].endswith(".")


def test_the_stream_carries_on_where_a_client_left_it(client, results):
    position = client.get("/api/events").json()["position"]
    with Store(results) as store:
        store.commit([Event("missed", id="1"), Event("other", id="2")], {})
        headers = {"last-event-id": str(position)}
        with client.stream("GET", "/api/events/stream?type=missed&type=new", headers=headers) as stream:
            found = (json.loads(line[5:]) for line in stream.iter_lines() if line.startswith("data:"))
            assert next(found)["type"] == "missed"
            store.commit([Event("new", id="3")], {})
            assert next(found)["type"] == "new"


def test_csv_and_charts_follow_the_filter(client):
    table = client.get("/api/events.csv?type=crossing&label=car").content.decode("utf-8-sig")
    assert sorted(row["source"] for row in csv.DictReader(table.splitlines())) == ["north", "south"]
    charts = client.get("/api/events/charts?source=north&timezone=Europe/Paris").text
    assert "<svg" in charts and "&lt;b&gt;gate" in charts and "<b>gate" not in charts


def test_an_event_leads_to_its_snapshot_its_frame_and_the_video(client):
    [event] = events(client, source="north", type="crossing", label="truck")
    assert client.get(f"/files/{event['data']['snapshot']}").headers["content-type"] == "image/jpeg"
    frame = client.get("/api/sources/north/still.jpg", params={"at": event["media_s"]}).content
    assert shows(cv2.imdecode(np.frombuffer(frame, np.uint8), cv2.IMREAD_COLOR), event["media_s"])
    moment = client.get("/api/sources/north/video", params={"at": event["media_s"]}).json()
    assert moment == {"path": "north.mp4", "at_s": event["media_s"]}
    assert client.get("/api/sources/north/video?at=60").status_code == 404


def test_health_and_metrics(client, results):
    with Store(results) as store:
        Outbox(store, "kafka").register({}, ["crossing"])
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
    assert samples["scenewatch_frames_total", "north"] == 100
    assert samples["scenewatch_outbox_depth", "kafka"] == 3
    assert samples["scenewatch_outbox_age_seconds", "kafka"] > 0
    assert client.get("/healthz").json() == {"status": "ok"}
    (results / "events.db").unlink()
    assert client.get("/healthz").status_code == 503
