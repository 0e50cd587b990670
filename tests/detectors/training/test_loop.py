import signal
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from detectors.errors import DetectorError, ModelUnavailableError
from detectors.images import read_image
from detectors.paper.checkpoint import load_model, load_network, save_model
from detectors.paper.pretrained import RESNETS, weights_file
from detectors.runtimes.torch_runtime import TorchDetector
from detectors.training import keeper, learner
from detectors.training.plan import make_plan
from detectors.training.run_folder import RunFolder
from detectors.training.start import train
from detectors.training.warm_start import starting_model
from tests.detectors.training.scenes import write_scenes


def before_step(monkeypatch, number, action):
    original = learner.Learner.step

    def step(self, batches, schedule):
        if schedule.step == number:
            monkeypatch.setattr(learner.Learner, "step", original)
            action()
        return original(self, batches, schedule)

    monkeypatch.setattr(learner.Learner, "step", step)


@pytest.mark.parametrize(
    ("name", "steps", "size"),
    [
        ("yolov7-tiny-simam", 45, 96),
        ("yolo-mca", 90, 128),
        ("yolov4-csatt", 25, 96),
        ("pam-yolo", 20, 128),
        ("at-ffrcnn", 25, 64),
    ],
)
def test_each_paper_model_learns(job, name, steps, size):
    if name == "at-ffrcnn":
        try:
            weights_file(RESNETS["imagenet"])
        except ModelUnavailableError as error:
            pytest.skip(str(error))
    small = job(name, steps=steps, size=size, batch=2, validations=1)
    small = replace(small, data=write_scenes(small.out.parent / "two", 2))
    assert train(small).best.ap50 >= 0.8


def test_a_run_leaves_weights_charts_and_a_record(job):
    small = job(steps=2, optimiser="sgd", accumulate_to=8, mixed_precision=False)
    record = train(small)
    assert (record.finished, record.steps, record.images) == (True, 2, 16)
    assert sorted(file.name for file in small.out.glob("[!.]*")) == [
        "best.safetensors",
        "curves.png",
        "last.safetensors",
        "predictions.jpg",
        "training.json",
    ]
    assert load_model(small.out / "best.safetensors").loss.box_loss.mean_loss < 1
    detector = TorchDetector(load_network(small.out / "best.safetensors"), min_score=0.0)
    assert len(detector.detect([read_image(small.data / "images/000.png")])[0]) > 0

    written = {file: file.stat().st_mtime_ns for file in small.out.glob("[!.]*")}
    assert train(small) == record
    with pytest.raises(DetectorError, match="holds a run with seed=0, not 1"):
        train(replace(small, seed=1))
    with pytest.raises(DetectorError, match="other data"):
        train(replace(small, data=write_scenes(small.out.parent / "other", 9)))
    (small.out / "training.json").rename(small.out / "moved.json")
    with pytest.raises(DetectorError, match="would be overwritten"):
        train(small)
    (small.out / "moved.json").rename(small.out / "training.json")
    assert written == {file: file.stat().st_mtime_ns for file in written}


def test_a_stopped_and_a_crashed_run_end_with_the_weights_of_an_unbroken_one(job, monkeypatch):
    whole = job(steps=6, fade_steps=1, plain_steps=0)
    broken = replace(whole, out=whole.out.with_name("broken"))
    train(whole)

    before_step(monkeypatch, 1, lambda: signal.getsignal(signal.SIGTERM)(signal.SIGTERM, None))
    stopped = train(broken)
    assert (stopped.finished, stopped.steps) == (False, 2)

    monkeypatch.setattr(keeper, "SAVE_EVERY_S", 0)
    before_step(monkeypatch, 4, lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        train(broken)

    before_step(monkeypatch, 2, lambda: pytest.fail("the state saved on the way was not used"))
    assert train(broken).finished
    expected, actual = (load_file(run.out / "last.safetensors") for run in (whole, broken))
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


def test_a_spent_time_budget_still_gives_weights(job):
    assert train(job(minutes=1e-6)).steps == 1


def test_grey_deep_portrait_and_background_pictures_train(job, tmp_path):
    data = write_scenes(tmp_path / "data", 3)
    cv2.imwrite(str(data / "images/000.png"), np.arange(64 * 96, dtype=np.uint16).reshape(96, 64))
    cv2.imwrite(str(data / "images/001.png"), np.zeros((5, 400), np.uint8))
    (data / "labels/001.txt").write_text("")
    (data / "labels/002.txt").write_text("0 0.1 0.1 0.5 0.1 0.3 0.8\n")
    record = train(
        job("yolov4-tiny", data=data, steps=3, batch=1, classes=("red",), plain_steps=1, fade_steps=1)
    )
    assert record.losses[0].terms["class"] == 0 < record.losses[0].terms["box"] < 1


def test_one_folder_takes_one_run_at_a_time(job):
    with RunFolder(job().out).locked(), pytest.raises(DetectorError, match="Another run"):
        train(job(steps=1))


def test_divergence_is_reported(job, monkeypatch):
    monkeypatch.setattr(learner, "MAX_SKIPPED_STEPS", 2)
    with pytest.raises(DetectorError, match=r"diverged.*--set rate="):
        train(job(steps=20, rate=1e30, optimiser="sgd"))


def test_init_copies_what_fits(job, tmp_path):
    source, path = starting_model(make_plan(job("yolov5s", seed=1))), tmp_path / "source.safetensors"
    save_model(path, source)

    def restarted(name, **changes):
        weights, theirs = (
            starting_model(make_plan(job(name, init=path, **changes))).state_dict(),
            source.state_dict(),
        )
        return {
            ".".join(key.split(".")[:2])
            for key in weights
            if key not in theirs or not weights[key].equal(theirs[key])
        }

    assert restarted("yolov5s") == set()
    assert restarted("yolo-mca") == {"body.reduce32"}
    assert restarted("yolov5s", classes=("green", "red")) == {"head.outputs"}
    with pytest.raises(DetectorError, match="shares no layers"):
        restarted("yolov7-tiny")
