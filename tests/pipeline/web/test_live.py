import os
import re
from concurrent.futures import ThreadPoolExecutor

import av
import pytest

from tests.footage import picture, traffic, write_clip
from tests.pipeline.web.consoles import GATE, events, first_source, redraw, running, served
from tests.servers import wait_until
from tests.servers.web_camera import WebCamera

PASSWORD = "hunter2-secret"
BAY = "zones:\n  bay: [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]\n  all: [[0, 0], [1, 0], [1, 1], [0, 1]]\n"


@pytest.fixture
def camera(tmp_path):
    with WebCamera(tmp_path, login=("admin", PASSWORD)) as camera:
        camera.draw = lambda time_s: traffic(2 * time_s)
        yield camera


def test_without_a_config_what_is_drawn_counts_and_outlives_a_restart(camera, tmp_path):
    options = {"sources": [camera.url()], "out": tmp_path / "out", "lines": {"given": "0,9,320,9"}}
    with running(**options) as client:
        name = first_source(client)["name"]
        assert "--line" in redraw(client, name, shapes=[]).json()["detail"]
        assert redraw(client, name, lambda drawing: drawing["shapes"].append(GATE)).is_success
        wait_until(lambda: events(client, type="crossing", rule="gate"))
        assert client.get(f"/api/sources/{name}/tracks").json()
        pages = ["/api/sources", f"/api/sources/{name}/drawing", "/api/events", "/metrics"]
        assert PASSWORD not in "".join(client.get(page).text for page in pages)
        assert re.search(r'stage_seconds_count\{.*"decode"\} [1-9]', client.get("/metrics").text)
    assert PASSWORD not in (tmp_path / "out/rules.yaml").read_text()
    assert len(camera.requests) <= 2  # A challenge and one connection.
    with running(**options) as client:
        assert sorted(client.console.cameras[name].settings.lines) == ["gate", "given"]


def test_a_deleted_zone_ends_its_visit_and_the_others_carry_on(camera, tmp_path, caplog):
    camera.draw = lambda time_s: picture([("car", 80 + time_s % 2, 90)])
    (config := tmp_path / "site.yaml").write_text(f"out: out\nsources: ['{camera.url()}']\n{BAY}")
    with running(config) as client:
        wait_until(lambda: len(events(client, type="zone_enter")) == 2)
        good = config.read_text()
        config.write_text(good.replace("[0.5, 0], [0.5, 1], ", ""))
        client.reloader.reload()
        assert "site.yaml:4" in client.get("/api/sources").json()["problem"]
        config.write_text(re.sub("  bay.*\n", "", good) + "mot: true\n")
        client.reloader.reload()
        assert [event["rule"] for event in wait_until(lambda: events(client, type="zone_exit"))] == ["bay"]
        source = first_source(client)
        assert (source["retired"]["zones"], source["occupancy"]) == (["bay"], {"bay": 0, "all": 1})
        assert len(events(client, type="zone_enter")) == 2
        assert client.get("/api/sources").json()["problem"] is None
    assert "changes to mot take effect at the next start" in caplog.text


def test_pictures_are_drawn_only_for_viewers_and_once_for_all(camera, tmp_path):
    def drawn():
        return float(
            re.search(r"^scenewatch_console_pictures_total (.*)", client.get("/metrics").text, re.M)[1]
        )

    def watch(_):
        seen = {"0": None}
        while len(seen) <= 8:
            answer = client.get("/api/frames", params={"source": name, "after": list(seen)[-1]})
            if answer.content:
                seen[answer.headers["x-after"]] = b"\xff\xd8" in answer.content
        return seen

    with running(sources=[camera.url()], out=tmp_path / "out") as client:
        name = first_source(client)["name"]
        assert drawn() == 0
        with ThreadPoolExecutor() as viewers:
            seen = {
                at: jpeg for each in viewers.map(watch, range(4)) for at, jpeg in each.items() if at != "0"
            }
        assert all(seen.values()) and drawn() == len(seen) < 4 * 8
        assert client.get("/api/frames", params={"source": "nowhere"}).status_code == 204


def test_an_event_is_found_in_its_segment_of_a_cameras_recording(camera, tmp_path):
    out = tmp_path / "out"
    with running(sources=[camera.url()], out=out, video=True, segment_s=1) as client:
        name = first_source(client)["name"]
        wait_until(lambda: len(list(out.glob("media/*/*-recording.mp4"))) >= 2)
        first, second = sorted(out.glob("media/*/*-recording.mp4"))[:2]
        with av.open(str(first)) as video:
            first_s = video.duration / av.time_base
        moment = client.get(f"/api/sources/{name}/video", params={"at": first_s + 0.5}).json()
        assert (out / moment["path"], moment["at_s"]) == (second, pytest.approx(0.5, abs=0.3))
        assert client.get(f"/files/{moment['path']}").is_success


def test_serve_tells_a_running_camera_from_one_whose_run_was_killed(camera, tmp_path):
    out, killed = tmp_path / "out", tmp_path / "killed"
    with running(sources=[camera.url()], out=out), served(out) as client:
        assert first_source(client)["state"] == "online"
        killed.mkdir()
        with client.console.store() as store:
            store.rows("VACUUM INTO ?", (str(killed / "events.db"),))
    for name in (".reserve", "summary.json"):
        (killed / name).write_text("{}")
        os.utime(killed / name, (0, 0))
    with served(killed) as client:
        assert first_source(client)["state"] == "interrupted"


def test_a_watched_folder_shows_its_files_as_they_come(tmp_path):
    (footage := tmp_path / "in").mkdir()
    with running(sources=[str(footage)], out=tmp_path / "out", watch=True, settle_s=0.2) as client:
        assert client.get("/api/sources").json()["sources"] == []
        write_clip(tmp_path / "new.mp4", seconds=2).rename(footage / "new.mp4")
        wait_until(lambda: client.get("/api/sources/new").json().get("state") == "ok")
        for path in ("/metrics", "/api/events/charts", "/api/sources/new/still.jpg"):
            assert client.get(path).is_success
        assert client.get("/api/sources/new/tracks").json()
        saved = redraw(client, "new", lambda drawing: drawing["shapes"].append(GATE)).json()
        assert [shape["name"] for shape in saved["drawing"]["shapes"]] == ["gate"] and saved["replay"]
