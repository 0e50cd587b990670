from dataclasses import replace

import numpy as np
import pytest
import supervision as sv
import torch

from detectors.errors import DetectorError
from detectors.paper.build import build_model
from detectors.paper.checkpoint import load_model
from detectors.training import kept_classes
from detectors.training.batches import stream_batches
from detectors.training.plan import make_plan
from detectors.training.splits import with_known_names
from detectors.training.start import train
from detectors.training.team import join_team
from tests.detectors.training.scenes import COLOURS


def batches(plan, first_step, count):
    with join_team("cpu") as team:
        stream = stream_batches(plan, team, first_step, lambda _: 0.0)
        return [next(stream) for _ in range(count)]


def test_crops_keep_boxes_on_their_objects_and_resume_where_they_stopped(job):
    plan = make_plan(job("site", size=168, crops=[80, 140], zoom=[1.4, 0.4]))
    made = batches(plan, 0, 12)
    assert [batch.images.shape[1] for batch in made[:3]] == [84, 140, 84]
    assert torch.equal(batches(plan, 5, 1)[0].images, made[5].images)
    checked = 0
    for images, targets in made:
        for box, class_id, image, _ in zip(*targets.where(~targets.ignored), strict=True):
            x1, y1, x2, y2 = box.round().int().tolist()
            inner = images[image, y1 + 1 : y2 - 1, x1 + 1 : x2 - 1].flip(2).numpy()
            assert (np.abs(inner - np.array(list(COLOURS.values())[class_id])).max(axis=2) < 40).mean() > 0.9
            checked += 1
    assert checked > 48


def test_a_recipe_renames_merges_and_ignores_classes(job):
    def dataset(**settings):
        return make_plan(replace(job(), settings={"size": 96} | settings)).dataset

    merged = dataset(classes={"block": ["RED", "green"]})
    assert merged.class_names == ("block",) and merged.train[0].class_ids.tolist() == [0, 0]
    vague = dataset(ignore=["Green"])
    assert vague.class_names == ("red",)
    assert sorted(vague.train[0].ignored) == [False, True]
    assert vague.val[0].ignored.tolist() == [False]  # Ignoring must not flatter the scores.
    with pytest.raises(DetectorError, match="no class 'blue'"):
        dataset(ignore=["blue"])


def test_the_starting_model_labels_only_the_classes_that_the_data_lacks(job, monkeypatch):
    plan = make_plan(job())
    dataset = with_known_names(plan.dataset, ["person", "Green"])
    assert dataset.class_names == ("red", "Green", "person")
    model = build_model(replace(plan.blueprint, class_names=("person", "Green")))

    def predict(_, samples, *__):
        boxes = [np.vstack([[[0, 0, 4, 9]] * 4, sample.boxes[:1]]) for sample in samples]
        scores, class_ids = np.array([0.9, 0.2, 0.05, 0.9, 0.9]), np.array([0, 0, 0, 1, 0])
        return [sv.Detections(own, confidence=scores, class_id=class_ids) for own in boxes]

    monkeypatch.setattr(kept_classes, "predict", predict)
    extended = kept_classes.with_kept_labels(dataset, model, torch.device("cpu"))
    assert extended.train[0].class_ids[2:].tolist() == [2, 2]
    assert extended.train[0].ignored[2:].tolist() == [False, True]
    assert extended.val is dataset.val


def test_site_learns_and_is_then_taught_another_class(job, tmp_path):
    settings = {"pretrained": False, "adapted_blocks": 0, "size": 84, "crops": [84], "zoom": [0.8, 1.1]}
    first = job("site", steps=30, classes=("red",), validations=1, **settings)
    assert train(first).best.ap50 > 0.8
    init = first.out / "best.safetensors"
    train(job("site", steps=1, classes=("green",), init=init, out=tmp_path / "more", **settings))
    assert load_model(tmp_path / "more/best.safetensors").blueprint.class_names == ("green", "red")
