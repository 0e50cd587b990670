"""A file that is continued from any point gives what an unbroken run gives."""

import json
import logging
import random
import shutil
from dataclasses import replace

import numpy as np
import pytest

from pipeline.checkpoint import saved
from pipeline.streams import file_stream
from sinks.event import Event
from tests.comparing import media, timing
from tests.footage import write_clip
from tests.pipeline.streams.crashing import attempt

EVERYTHING = {
    "outputs": ("clip.mp4", "clip.mot.txt"),
    "evidence": {
        "snapshots": ["crossing"],
        "clips": ["crossing", "dwell"],
        "pre_roll_s": 1,
        "post_roll_s": 1,
    },
}
OPEN_GOP = {"preset": "veryfast", "x264-params": "open-gop=1:keyint=20:bframes=3:b-adapt=0"}


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clip") / "road.mp4", seconds=12, rate=15)


def with_checkpoints(whole):
    return [number + 1 for number, batch in enumerate(whole.batches) if batch.checkpoint]


def assert_same(resumed, whole):
    assert resumed.events == whole.events
    assert resumed.record.summary() == whole.record.summary()


def test_checkpoints_change_no_result(tmp_path, clip):
    plain = attempt(clip, tmp_path / "plain", **EVERYTHING)
    saving = attempt(clip, tmp_path / "saving", every=11, **EVERYTHING)
    assert (with_checkpoints(plain), len(with_checkpoints(saving))) == ([], 16)
    assert sum(event["type"] == "crossing" for event in plain.events) == 6
    assert_same(saving, plain)
    assert saving.next_job().checkpoint is None
    assert timing(tmp_path / "saving/clip.mp4") == timing(tmp_path / "plain/clip.mp4")
    assert media(tmp_path / "saving") == media(tmp_path / "plain")


@pytest.mark.parametrize("look_ahead_bytes", [300_000_000, 500_000])
def test_every_output_is_whole_after_a_kill(tmp_path, clip, monkeypatch, look_ahead_bytes):
    monkeypatch.setattr(file_stream, "LOOK_AHEAD_BYTES", look_ahead_bytes)
    whole = attempt(clip, first := tmp_path / "whole", every=40, **EVERYTHING)
    for kept in random.Random(look_ahead_bytes).sample(
        range(with_checkpoints(whole)[1], len(whole.batches)), 2
    ):
        killed, out = whole.killed_after(kept), shutil.copytree(first, tmp_path / str(kept))
        since = killed.batches[with_checkpoints(killed)[-1] - 1].record.frames
        for event in whole.events:  # Whatever came after the checkpoint may not have reached the disk.
            if event["frame"] >= since and "snapshot" in event["data"]:
                (out / event["data"]["snapshot"]).unlink()
        with (out / "clip.mot.txt").open("a") as file:
            file.write("77,3,half a li")
        resumed = attempt(clip, out, after=killed, threads=2, **EVERYTHING)
        assert_same(resumed, whole)
        assert resumed.detections < whole.detections
        assert (out / "clip.mot.txt").read_bytes() == (first / "clip.mot.txt").read_bytes()
        assert timing(out / "clip.mp4") == timing(first / "clip.mp4")
        assert media(out) == media(first)


def restarting(path):
    path.write_bytes(write_clip(path, seconds=5, rate=15).read_bytes() * 2)
    return path


def uneven(path):
    return write_clip(path, times=np.cumsum(np.random.default_rng(1).choice([0.03, 0.07, 0.2], 100)))


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("uneven.mkv", uneven),
        ("restarting.ts", restarting),
        ("open.mp4", lambda path: write_clip(path, seconds=8, options=OPEN_GOP)),
        ("raw.h264", lambda path: write_clip(path, seconds=8, options=OPEN_GOP)),
        ("unindexed.mpg", lambda path: write_clip(path, seconds=8)),
        (
            "no-keyframes.ts",
            lambda path: write_clip(path, seconds=8, options={"x264-params": "intra-refresh=1:keyint=20"}),
        ),
    ],
)
def test_awkward_files_continue_from_their_checkpoint(tmp_path, name, write):
    path = write(tmp_path / name)
    whole = attempt(path, tmp_path / "whole", every=22, outputs=["clip.mp4"])
    out = shutil.copytree(tmp_path / "whole", tmp_path / "resumed")
    resumed = attempt(path, out, after=whole.killed_after(with_checkpoints(whole)[-2]), outputs=["clip.mp4"])
    assert_same(resumed, whole)
    assert resumed.detections < whole.detections / 2
    assert timing(out / "clip.mp4") == timing(tmp_path / "whole/clip.mp4")


@pytest.mark.parametrize("folder", ["awkward", "formats"])
def test_recorders_files_continue_from_their_checkpoint(tmp_path, shared, folder, caplog):
    caplog.set_level(logging.INFO)
    continued = 0
    for name, expected in json.loads((shared / folder / "expected.json").read_text("utf-8")).items():
        path = shared / folder / name
        if not path.is_file() or (isinstance(expected, dict) and expected.get("width", 0) > 640):
            continue
        whole = attempt(path, tmp_path, every=14, outputs=["clip.mot.txt"])
        for kept in with_checkpoints(whole)[-1:]:
            assert_same(
                attempt(path, tmp_path, after=whole.killed_after(kept), outputs=["clip.mot.txt"]), whole
            )
            continued += 1
    assert continued > 5
    assert caplog.text.count("continues from") == continued


class Tenth:
    def __init__(self):
        self.seen = 0

    def update(self, scene):
        self.seen += 1
        return [Event("tenth", data={"seen": self.seen})] * (self.seen % 10 == 0)


def test_a_users_own_rule_starts_over_and_repeats_nothing(tmp_path, clip):
    whole = attempt(clip, tmp_path, every=20, rules=[Tenth])
    resumed = attempt(clip, tmp_path, after=whole.killed_after(4), rules=[Tenth])
    assert with_checkpoints(whole) == []
    assert_same(resumed, whole)


@pytest.mark.parametrize("fault", ["version", "bytes", "short video", "new output"])
def test_a_checkpoint_that_does_not_fit_is_passed_over(tmp_path, clip, monkeypatch, caplog, fault):
    caplog.set_level(logging.INFO)
    outputs = ["clip.mp4"]
    whole = attempt(clip, tmp_path, every=70, outputs=outputs)
    killed, frames = whole.killed_after(with_checkpoints(whole)[-1]), timing(tmp_path / "clip.mp4")
    if fault == "version":
        monkeypatch.setattr(saved, "FORMAT", b"another")
    elif fault == "bytes":
        killed.batches[-1] = replace(killed.batches[-1], checkpoint=killed.batches[-1].checkpoint[:-9])
    elif fault == "short video":
        (tmp_path / "clip.mp4").write_bytes((tmp_path / "clip.mp4").read_bytes()[:2000])
    else:
        outputs.append("clip.mot.txt")
    resumed = attempt(clip, tmp_path, after=killed, outputs=outputs)
    assert_same(resumed, whole)
    assert (resumed.detections, timing(tmp_path / "clip.mp4")) == (whole.detections, frames)
    assert "again from its start" in caplog.text


class StopAfter:
    def __init__(self, checks):
        self.left = checks

    def is_set(self):
        self.left -= 1
        return self.left < 0


def test_a_stop_loses_no_work_even_on_the_way_back_to_a_checkpoint(tmp_path, clip):
    whole = attempt(clip, tmp_path / "whole")
    stopped = attempt(clip, tmp_path / "out", stop=StopAfter(100))
    again = attempt(clip, tmp_path / "out", after=stopped, stop=StopAfter(5))
    resumed = attempt(clip, tmp_path / "out", after=again)
    assert (stopped.record.status, again.record) == ("interrupted", stopped.record)
    assert_same(resumed, whole)
    assert stopped.detections + again.detections + resumed.detections == whole.detections


def test_a_longer_duration_goes_on_from_the_last_checkpoint(tmp_path, clip):
    short = attempt(clip, tmp_path, every=30, duration=7)
    resumed = attempt(clip, tmp_path, after=short)
    again = attempt(clip, tmp_path, after=short, job={"checkpoint": None})
    assert_same(resumed, again)
    assert resumed.detections < again.detections
