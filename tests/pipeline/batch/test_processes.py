"""Files in real worker processes."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import av
import cv2
import psutil
import pytest

import scenewatch
from tests.command import started
from tests.footage import traffic, write_clip
from tests.pipeline.batch.archives import ODD_SIZE, Pause, Segfault, archive, outcome, paused, start, statuses
from tests.servers import wait_until

needs_pipes = pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")


def write_hanging(path):
    """A playlist that sends FFmpeg to read a pipe which nobody writes to."""
    os.mkfifo(path.with_name("pipe"))
    path.write_text("ffconcat version 1.0\nfile pipe\n")
    return path


def test_workers_give_what_threads_give_and_serve_a_users_rule_and_sink(tmp_path):
    class Halfway:
        def update(self, scene):
            print("This must not disturb the worker's replies.", end="\r")
            if scene.time_s == 2:
                yield scenewatch.Event("halfway")

    class Recorder(list):
        write = list.append

        def close(self):
            pass

    footage, recorder = archive(tmp_path / "in", ["a/1.mp4", "b/1.mp4", "b/2.mp4"]), Recorder()
    start(footage, tmp_path / "threads", rules=[Halfway], mot=True).wait()
    run = start(footage, tmp_path / "out", rules=[Halfway], sinks=[recorder], mot=True, video=None, workers=2)
    run.wait()
    assert outcome(run.out) == outcome(tmp_path / "threads") and run.ok
    assert "halfway" in [event["type"] for event in outcome(run.out)["2"][1]]
    assert [result.frame for result in recorder if result.source == "b-1"] == list(range(40))
    assert (run.out / "2.mot.txt").read_text() == (tmp_path / "threads/2.mot.txt").read_text()
    with av.open(str(run.out / "a-1.mp4")) as video:
        assert len(list(video.decode(video=0))) == 40
    assert run.progress() == (120, 12, 12)


@needs_pipes
def test_a_segfault_and_a_hang_each_fail_alone(tmp_path):
    footage = archive(tmp_path / "in", ["a.mp4", "z.mp4"])
    write_clip(footage / "crash.mp4", lambda time_s: cv2.resize(traffic(time_s), ODD_SIZE), rate=10)
    write_hanging(footage / "hang.mp4")
    run = start(footage, tmp_path / "out", rules=[Segfault], workers=2, hang_s=3)
    errors = {source["name"]: source["error"] for source in run.wait()["sources"]}
    assert statuses(run) == {"a": "ok", "crash": "failed", "hang": "failed", "z": "ok"} and not run.ok
    assert "Segmentation fault" in errors["crash"] and "hung" in errors["hang"]


@needs_pipes
def test_a_lone_file_that_hangs_fails_and_a_pipe_fails_at_once(tmp_path):
    clip = write_hanging(tmp_path / "hang.mp4")
    assert "hung" in start(clip, tmp_path / "a", hang_s=1, video=None).wait()["sources"][0]["error"]
    assert "not a file" in start(tmp_path / "pipe", tmp_path / "b").wait()["sources"][0]["error"]
    (tmp_path / "pipe").write_bytes(b"")  # Frees the abandoned thread.


def test_a_killed_workers_file_is_carried_on_by_another(tmp_path):
    footage = archive(tmp_path / "in", ["a.mp4"], seconds=40)
    start(footage, tmp_path / "whole").wait()
    run = start(footage, tmp_path / "out", rules=[partial(Pause, tmp_path, 20)], workers=1)
    with ThreadPoolExecutor() as pool:
        ended = pool.submit(run.wait)
        [worker] = wait_until(lambda: paused(tmp_path))
        wait_until(lambda: run.records["a"].frames)
        psutil.Process(worker).kill()
        (tmp_path / "go").touch()
        ended.result()
    assert outcome(run.out) == outcome(tmp_path / "whole")


def test_no_worker_outlives_a_killed_run_and_a_signal_leaves_them_to_the_run(tmp_path):
    footage = archive(tmp_path / "in", ["a.mp4"])
    options = ("--watch", "--workers", "1", "--out", tmp_path / "out")
    (tmp_path / "config.yaml").write_text("settle_s: 0.1")
    with started("run", footage, "-c", tmp_path / "config.yaml", *options) as process:
        log = tmp_path / "out/events.jsonl"
        wait_until(lambda: log.exists() and '"track"' in log.read_text())
        [worker] = psutil.Process(process.pid).children()
        worker.send_signal(signal.SIGTERM)
        assert psutil.wait_procs([worker], timeout=0.2)[1] == [worker]
        process.kill()
        wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"images": True}, "Pictures cannot leave"),
        ({"rules": [partial(dict, a=threading.Lock())]}, "picklable"),
    ],
)
def test_what_cannot_cross_to_a_worker_is_refused(tmp_path, options, message):
    with pytest.raises(scenewatch.UsageError, match=message):
        start("a.mp4", tmp_path / "out", workers=1, **options)
    assert not (tmp_path / "out").exists()
