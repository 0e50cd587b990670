"""`kill -9` at seeded moments of a real process."""

import json
import random
import time

import scenewatch
from sinks.store import Store
from tests.audit import folder_faults
from tests.command import finished, started
from tests.comparing import differences
from tests.footage import ColourDetector, write_clip
from tests.pipeline.streams.crashing import SCENE
from tests.servers import wait_until


def frames_stored(out):
    if not (out / "events.jsonl").exists():
        return 0
    with Store(out) as store:
        return sum(record["frames"] for record in store.records())


def test_after_kills_every_output_is_that_of_an_unbroken_run(tmp_path):
    clip, config = write_clip(tmp_path / "road.mp4", seconds=60, rate=10), tmp_path / "road.yaml"
    evidence = {"snapshots": ["crossing"], "clips": ["crossing"], "pre_roll_s": 1, "post_roll_s": 1}
    config.write_text(json.dumps(SCENE | {"evidence": evidence, "mot": True}))
    scenewatch.run(clip, config=config, detector=ColourDetector(), out=tmp_path / "whole").wait()

    out, dice = tmp_path / "killed", random.Random(9)
    command = ("run", clip, "-c", config, "--out", out)
    for frames in sorted(dice.sample(range(100, 350), 2)):
        with started(*command, CHECKPOINT_EVERY_S="0.03"):
            wait_until(lambda frames=frames: frames_stored(out) >= frames, "frames")
            time.sleep(dice.uniform(0, 0.03))
    status, _, log = finished(*command)
    assert (status, "continues from" in log) == (0, True)
    assert folder_faults(out) + differences(out, tmp_path / "whole") == []
    with Store(out) as store:
        assert store.checkpoint("road") is None
