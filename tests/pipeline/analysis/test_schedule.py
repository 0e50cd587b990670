import numpy as np
import pytest

from pipeline.analysis.schedule import Scheduler


def rate(changed=True, pace=0.0, doubtful=False, **traits):
    scheduler, times = Scheduler(**traits), []
    for time_s in np.arange(0, 60, 0.01):
        if scheduler.is_due(time_s, changed):
            scheduler.detected(time_s, changed)
            scheduler.tracked(time_s, pace, doubtful)
            times.append(time_s)
    return len(times) / 60


def test_the_rate_follows_the_scene():
    assert 0 < rate(changed=False) < 0.3 < 2.5 < rate() < rate(doubtful=True) < rate(pace=8) < 12
    assert rate(pace=100) == pytest.approx(rate(pace=20), abs=0.1)


def test_a_site_is_detected_less_often():
    assert rate(only_machines=True) < rate(least_s=0.5) < rate()
    assert rate(pace=20, doubtful=True, least_s=0.5) == rate(least_s=0.5)


def test_a_scene_that_stops_changing_is_detected_twice_more():
    scheduler, times = Scheduler(), []
    scheduler.detected(0, changed=True)
    for time_s in np.arange(0, 4, 0.04):
        if scheduler.is_due(time_s, changed=False):
            scheduler.detected(time_s, changed=False)
            times.append(time_s)
    assert times == pytest.approx([0.2, 0.4])
