import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from detectors.images import read_image
from detectors.training.augmentation import Augmenter, compose, recoloured
from detectors.training.batches import stream_batches
from detectors.training.fog import add_fog
from detectors.training.job import Job
from detectors.training.pictures import Labelled, Pictures
from detectors.training.plan import make_plan
from detectors.training.team import Team
from tests.detectors.training.scenes import COLOURS


def augmenter(plan):
    return Augmenter(Pictures(plan.dataset.train, plan.blueprint.info, 10**6), plan.recipe, plan.blueprint)


@pytest.fixture(scope="module")
def geometric(scenes):
    settings = {"size": 128, "mosaic": 0.7, "hue": 0, "saturation": 0, "brightness": 0}
    return augmenter(make_plan(Job("yolov5s", scenes, scenes, settings=settings)))


@given(seed=st.integers(0, 10**6), index=st.integers(0, 7))
def test_boxes_stay_on_their_objects(geometric, seed, index):
    image, labels = geometric(index, 1.0, np.random.default_rng(seed))
    for x1, y1, x2, y2, class_id, _ in labels.round().astype(int):
        assert 0 <= x1 <= x2 <= image.shape[1] and 0 <= y1 <= y2 <= image.shape[0]
        colour = list(COLOURS.values())[class_id]
        assert (abs(image[y1 + 2 : max(y2 - 2, 0), x1 + 2 : max(x2 - 2, 0)].astype(int) - colour) < 3).all()
        if x2 + 2 < image.shape[1] and y2 - y1 > 8 and len(labels) <= 2:  # and the box is not too small
            assert (image[(y1 + y2) // 2, x2 + 2] != colour).any()


def test_at_strength_zero_the_picture_is_what_a_runtime_sees(job):
    plan = make_plan(job("pam-yolo", size=256))  # 256 by 171, padded to 192
    image, labels = augmenter(plan)(0, 0.0, np.random.default_rng(1))
    sample = plan.dataset.train[0]
    np.testing.assert_array_equal(
        image[10:181], Labelled(read_image(sample.path), labels).resized(256, 171).image
    )
    assert image.shape == (192, 256, 3) and (image[:10] == 114).all() and (image[181:] == 114).all()
    np.testing.assert_allclose(
        labels[:, :4], sample.boxes * ([256 / 96, 171 / 64] * 2) + [0, 10, 0, 10], atol=1e-3
    )


def test_slivers_are_dropped_but_ignored_regions_stay():
    labels = np.array([[0, 0, 11, 5, 0, 0], [0, 0, 11, 5, 1, 1], [8, 0, 20, 5, 2, 0]], np.float32)
    result = compose(10, 10, [(Labelled(np.zeros((5, 20, 3), np.uint8), labels), -10, 2)])
    assert result.labels.tolist() == [[0, 2, 1, 7, 1, 1], [0, 2, 10, 7, 2, 0]]


def test_recolouring():
    assert recoloured(np.array([[[0, 0, 200]]], np.uint8), 1 / 3, 0, -0.5).tolist() == [[[0, 100, 0]]]
    assert recoloured(np.full((1, 1, 3), 100, np.uint8), 0.2, 0.7, 0).tolist() == [[[100, 100, 100]]]


def test_fog_follows_the_scattering_model():
    black = np.zeros((101, 4, 3), np.uint8)
    column = add_fog(black, 2.0, horizon=0.5, airlight=200)[:, 0, 0]
    assert column[[0, 50, 100]] == pytest.approx(200 * (1 - np.exp([-2, -2, -0.4])), abs=1)
    assert (np.diff(column.astype(int)) <= 0).all()
    assert not add_fog(black, 0.0).any()


def test_the_fog_model_trains_on_fog(job):
    def darkest(**changes):
        plan = make_plan(job(mosaic=0, brightness=0, saturation=0, **changes))
        return np.mean(
            [augmenter(plan)(0, 1.0, np.random.default_rng(seed)).image.min() for seed in range(20)]
        )

    assert darkest() > darkest(fog=0) + 3


def take(plan, count, first_step=0, rank=0, size=1, strength=1.0, workers=0):
    batches = stream_batches(
        plan, Team(torch.device("cpu"), rank, size), first_step, lambda _: strength, workers
    )
    return [next(batches).images for _ in range(count)]


def test_a_batch_depends_only_on_the_seed_and_its_place(job):
    plan = make_plan(job(mixup=0.5))
    whole = take(plan, 4)[3]
    assert torch.equal(take(plan, 1, first_step=3)[0], whole)
    assert torch.equal(take(plan, 4, workers=1)[3], whole)
    assert torch.equal(take(plan, 4, rank=1, size=2)[3], whole[1::2])
    assert not torch.equal(take(make_plan(job(mixup=0.5, seed=1)), 4)[3], whole)


def test_an_epoch_shows_each_picture_once(job):
    assert len(torch.cat(take(make_plan(job()), 2, strength=0.0)).unique(dim=0)) == 8
