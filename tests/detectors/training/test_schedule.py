from dataclasses import replace

import pytest
import torch

from detectors.training.clock import SPARE_S, Clock
from detectors.training.ema import WeightAverage
from detectors.training.recipe import resolve_settings
from detectors.training.schedule import Schedule


def schedule(job, max_steps, **changes):
    return Schedule(resolve_settings(job(**changes), small_set=True)[1], 100, max_steps)


def test_the_rate_warms_up_then_follows_a_cosine(job):
    start = schedule(job, 1_000_000)
    factors = [replace(start, step=step).rate_factor() for step in (149, 299, 500_000, 1_000_000)]
    assert factors == pytest.approx([0.5, 1, 0.505, 0.01], rel=1e-3)


def test_a_short_run_warms_up_in_a_tenth_of_its_length(job):
    assert replace(schedule(job, 50), step=5).rate_factor() > 0.97


def test_step_decay(job):
    start = schedule(job, 4000, decay="steps")
    factors = [replace(start, step=step).rate_factor() for step in (999, 1000, 2000, 4000)]
    assert factors == pytest.approx([1, 0.33, 0.33**2, 0.33**3])


def test_augmentation_fades_to_nothing(job):
    fading = schedule(job, 5000, fade_steps=1000, plain_steps=300)
    assert [fading.strength_at(step) for step in (0, 3700, 4200, 4700, 4999)] == [1, 1, 0.5, 0, 0]


def test_the_nearer_limit_sets_the_pace(job):
    timed = replace(schedule(job, 1000), step=100, time_share=0.5)
    assert (timed.progress, timed.total_steps) == (0.5, 200)
    assert replace(timed, time_share=0.01).total_steps == 1000


@pytest.mark.parametrize(("earlier_s", "share"), [(0, 0.0), (30, 0.5)])
def test_training_ends_in_time_to_close(earlier_s, share):
    now = [0.0]
    clock = Clock(1, now=lambda: now[0])
    now[0] += 5  # loading
    clock.begin_training(earlier_s)
    while share < 1:
        now[0] += 0.25
        if now[0] == 10:
            clock.closing_s = 8
        previous, share = share, clock.advance(share, closing_guess_s=1)
        assert 0 < share - previous < 0.02
    assert earlier_s + now[0] == 60 - 8 - SPARE_S


def test_the_average_ramps_up_to_its_decay():
    model = torch.nn.BatchNorm1d(1)
    average = WeightAverage(model, decay=0.9)
    for step, value, expected in [(0, 4.0, 4.0), (10, 6.0, 5.0), (10_000, 15.0, 6.0)]:
        model.weight.data.fill_(value)
        model.running_mean.fill_(value)
        average.update(step)
        assert [average.model.weight.item(), average.model.running_mean.item()] == pytest.approx(
            [expected] * 2
        )
