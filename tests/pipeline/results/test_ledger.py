"""What a run leaves in its folder when an output fails, and under retention."""

import errno
import json

import pytest

import scenewatch
from pipeline.engine.outline import Outline
from sinks.errors import writing
from sinks.store import Store
from sinks.text.mot import MotText
from tests.audit import folder_faults, logged, stored
from tests.footage import ColourDetector, write_clip
from tests.servers import free_port


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clip") / "road.mp4", seconds=8, rate=10)


def run(clip, out, **settings):
    return scenewatch.run(
        clip, detector=ColourDetector(), out=out, video=False, lines={"gate": "0,90,320,90"}, **settings
    )


def without_ids(out):
    return [json.loads(body) | {"id": None} for body in stored(out)]


@pytest.fixture(scope="module")
def unbroken(clip, tmp_path_factory):
    run(clip, out := tmp_path_factory.mktemp("unbroken")).wait()
    return without_ids(out)


def disk_is_full(path):
    with writing(path):
        raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("number", [0, 2, -1])
def test_a_sink_that_fails_on_an_events_frame_loses_no_event(clip, tmp_path, unbroken, monkeypatch, number):
    with monkeypatch.context() as patch:
        frame = unbroken[number]["frame"]
        patch.setattr(MotText, "write", lambda _, result: result.frame == frame and disk_is_full(tmp_path))
        with pytest.raises(scenewatch.OutputError, match="No space left"):
            run(clip, tmp_path, mot=True).wait()
    assert folder_faults(tmp_path) == []
    assert "No space left" in json.loads((tmp_path / "summary.json").read_text())["error"]
    run(clip, tmp_path).wait()
    assert without_ids(tmp_path) == unbroken


def test_nothing_is_stored_after_a_commit_that_failed(clip, tmp_path, unbroken, monkeypatch):
    commit, failures = Store.commit, [1]

    def fail_once(store, events, *rest):
        if events and failures and failures.pop():
            disk_is_full(store.path)
        commit(store, events, *rest)

    monkeypatch.setattr(Store, "commit", fail_once)
    with pytest.raises(scenewatch.OutputError):
        run(clip, tmp_path).wait()
    assert stored(tmp_path) == []
    run(clip, tmp_path).wait()
    assert without_ids(tmp_path) == unbroken


def test_a_callers_sink_gets_every_stored_event_when_the_loop_is_left_early(clip, tmp_path):
    class Collector(list):
        def write(self, result):
            self.extend(event.to_json() for event in result.events)

        def close(self):
            self.append("closed")

    with run(clip, tmp_path, sinks=[collected := Collector()]) as job:
        next(result for result in job if result.events)
    assert collected == [*stored(tmp_path), "closed"]


def test_a_folder_begun_by_another_process_during_start_up_is_not_overwritten(clip, tmp_path, monkeypatch):
    def overtaken(*arguments):
        monkeypatch.undo()
        run(clip, tmp_path).wait()
        Outline.plan(*arguments)

    monkeypatch.setattr(Outline, "plan", overtaken)
    with pytest.raises(scenewatch.UsageError, match="meanwhile"):
        run(clip, tmp_path)
    assert folder_faults(tmp_path) == []


@pytest.mark.parametrize(
    ("settings", "deleted"),
    [
        ({}, False),
        ({"retention_days": 400}, False),
        ({"retention_days": 30}, True),
        ({"retention_days": 30, "kafka": True}, False),
    ],
)
def test_events_are_deleted_only_under_retention_and_never_undelivered(clip, tmp_path, settings, deleted):
    run(clip, tmp_path).wait()
    old = stored(tmp_path)
    with Store(tmp_path) as store, store.transaction() as connection:
        connection.execute("UPDATE events SET stored_at = stored_at - 365 * 86400")
    broker = {"kafka": f"127.0.0.1:{free_port()}"} if "kafka" in settings else {}
    with run(f"rtsp://127.0.0.1:{free_port()}/a", tmp_path, rotate_mb=0.001, **settings | broker) as job:
        next(results := iter(job))
        job.stop(deliver=False)
        results.close()
    assert stored(tmp_path)[:-1] == ([] if deleted else old)
    assert logged(tmp_path) == [f"{body}\n" for body in stored(tmp_path)]
    assert bool(list(tmp_path.glob("events.*.jsonl"))) is not deleted
