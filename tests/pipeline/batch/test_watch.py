"""A watched folder, with the test as its recorder."""

import time

import pytest

import scenewatch
from tests.footage import write_clip
from tests.pipeline.batch.archives import SETTLE_S, archive, frames, start, statuses, watching
from tests.servers import wait_until


def test_a_file_is_taken_once_its_recorder_closes_it(tmp_path):
    data, footage = write_clip(tmp_path / "clip.mp4", rate=10).read_bytes(), tmp_path / "in"
    footage.mkdir()
    with watching(footage, tmp_path / "out") as run:
        with (footage / "slow.mp4").open("wb", buffering=0) as file:
            file.write(data[:2000])
            archive(footage, ["day/later.mp4"], seconds=1)
            wait_until(lambda: frames(run, "later"))
            time.sleep(3 * SETTLE_S)
            assert "slow" not in run.jobs
            file.write(data[2000:])
        wait_until(lambda: frames(run, "slow"))
    assert statuses(run) == {"later": "ok", "slow": "ok"} and run.ok

    with watching(footage, tmp_path / "out") as again:
        wait_until(lambda: len(again.jobs) == 2)
    assert again.summary["sources"] == run.summary["sources"] and again.progress()[0] == 0


def test_a_file_that_grows_after_a_pause_loses_nothing_and_a_rewritten_one_fails_alone(tmp_path):
    data = write_clip(tmp_path / "clip.ts", seconds=16, rate=10).read_bytes()
    footage, half = tmp_path / "in", len(data) // 2 // 188 * 188
    footage.mkdir()
    (footage / "a.ts").write_bytes(data[:half])
    with watching(footage, tmp_path / "out") as run:
        assert wait_until(lambda: frames(run, "a")) < 160
        (footage / "a.ts").write_bytes(data)
        wait_until(lambda: frames(run, "a") == 160)
        assert run.ok
        (footage / "a.ts").write_bytes(data[half:])
        wait_until(lambda: not run.ok)
    assert run.summary["sources"][0]["counts"] == {"gate": {"down": {"car": 4}, "up": {"truck": 4}}}


def test_a_folder_that_does_not_exist_is_refused(tmp_path):
    with pytest.raises(scenewatch.UsageError, match="does not exist"):
        start(tmp_path / "typo", tmp_path / "out", watch=True)
