"""Every way that `scenewatch run` can end, in real processes."""

import json
import signal

import pytest

import scenewatch
from tests.audit import folder_faults, stored, topic_faults
from tests.command import finished, started
from tests.footage import ColourDetector, write_clip
from tests.servers import free_port, wait_until
from tests.servers.broker import Broker
from tests.servers.camera import CameraServer, require_mediamtx

LINE = ("--line", "gate=0,90,320,90")


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clip") / "road.mp4")


@pytest.fixture
def camera(tmp_path, clip):
    require_mediamtx()
    with CameraServer(tmp_path) as server, server.publish("road", clip):
        yield server.url("road")


def wait_for_crossings(out, count):
    log = out / "events.jsonl"
    wait_until(lambda: log.exists() and log.read_text().count('"crossing"') >= count, "crossings")


def test_after_kill_9_the_same_command_carries_on_and_delivers(tmp_path, camera):
    out = tmp_path / "out"
    with Broker(tmp_path / "broker", own=True) as broker:
        topic = broker.create_topic()
        command = ("run", camera, *LINE, "--out", out, "--kafka", broker.address, "--topic", topic)
        broker.stop()
        with started(*command) as process:
            wait_for_crossings(out, 1)
            process.kill()
        before = stored(out)
        with (out / "events.jsonl").open("a") as file:
            file.write('{"schema": 1, "id": "torn')

        broker.start()
        with started(*command, "--log-format", "json") as process:
            wait_for_crossings(out, 1 + sum('"crossing"' in body for body in before))
            status, _, refusal = finished("deliver", out)
            process.terminate()
            output, log = process.communicate()
        assert (status, "Another Scenewatch process" in refusal) == (2, True)
        assert (process.returncode, output) == (0, "")
        assert {tuple(json.loads(line)) for line in log.splitlines()} == {("time", "level", "message")}
        assert stored(out)[: len(before)] == before
        assert folder_faults(out) + topic_faults(out, list(broker.records(topic))) == []
    summary = json.loads((out / "summary.json").read_text())
    assert (summary["sources"][0]["status"], summary["delivery"]["kafka"]["waiting"]) == ("ok", 0)


def test_without_a_broker_it_fails_and_names_the_command_that_mends_it(tmp_path, clip):
    out = tmp_path / "my results"
    broker = Broker(tmp_path / "broker", own=True)
    status, _, log = finished("run", clip, *LINE, "--out", out, "--kafka", broker.address, patience_s=0.3)
    assert status == 1
    assert f"{len(stored(out))} events wait" in log
    assert f"`scenewatch deliver '{out}'` sends them" in log
    assert json.loads((out / "summary.json").read_text())["sources"][0]["status"] == "ok"
    with broker:
        assert finished("deliver", out)[0] == 0
        assert topic_faults(out, list(broker.records("scenewatch.events"))) == []
    assert json.loads((out / "summary.json").read_text())["delivery"]["kafka"]["waiting"] == 0


def test_a_second_signal_ends_the_wait_for_delivery(tmp_path, clip):
    with started(
        "run", clip, "--out", tmp_path, "--no-video", "--kafka", f"127.0.0.1:{free_port()}"
    ) as process:
        next(line for line in process.stderr if line.startswith("Sending"))
        wait_until(lambda: process.send_signal(signal.SIGINT) or process.poll() is not None)
        assert (process.returncode, "events wait for" in process.stderr.read()) == (1, True)


def test_two_processes_cannot_share_a_folder(tmp_path, clip):
    with scenewatch.run(clip, detector=ColourDetector(), out=tmp_path, video=False) as first:
        status, _, log = finished("run", clip, "--out", tmp_path)
        first.wait()
    assert (status, log.count("\n"), "Another Scenewatch process" in log) == (2, 1, True)
    assert first.ok
    assert folder_faults(tmp_path) == []


def test_a_full_disk_gives_one_clear_error_and_the_same_command_finishes_the_work(tmp_path):
    clip = write_clip(tmp_path / "road.mp4", seconds=20, rate=10)
    lines = [f"--line=gate{y}=0,{y / 4},320,{y / 4}" for y in range(200, 500)]
    command = ("run", clip, *lines, "--no-video", "--out", out := tmp_path / "out")
    status, _, log = finished(*command, file_limit=900_000)
    assert (status, log.count("\n")) == (1, 1)
    assert log.startswith(f"Error: Cannot write {out}")
    assert folder_faults(out) == []
    summary = json.loads((out / "summary.json").read_text())
    assert (summary["sources"][0]["status"], summary["error"]) == ("interrupted", log[7:-1])

    assert finished(*command)[0] == 0
    assert folder_faults(out) == []
    assert sum('"crossing"' in body for body in stored(out)) == 10 * len(lines)


def test_a_stopped_file_says_how_to_carry_on(tmp_path):
    clip, out = write_clip(tmp_path / "long.mp4", seconds=240, rate=5), tmp_path / "out"
    with started("run", clip, *LINE, "--out", out) as process:
        wait_for_crossings(out, 1)
        process.terminate()
        log = process.communicate()[1]
    assert process.returncode == 1 and f"the same command with --out {out}" in log
