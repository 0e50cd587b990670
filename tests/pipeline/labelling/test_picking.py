from pathlib import Path

import av
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.labelling import survey as survey_module
from pipeline.labelling.footage import Footage, Moment
from pipeline.labelling.picking import pick_frames
from pipeline.labelling.survey import Candidate, Survey
from pipeline.sources.picture import Picture, View
from tests.pipeline.labelling.scenes import GROUND, scene

VIDEO = Footage("a", Path("a.mp4"))


def surveyed(images, step_s=0.2):
    frames = (av.VideoFrame.from_ndarray(image, "bgr24") for image in images)
    survey = Survey()
    survey.add(
        VIDEO, (Moment(i, i * step_s, Picture(frame, View.of(frame))) for i, frame in enumerate(frames))
    )
    return survey


def test_rare_events_are_picked_from_noisy_idle_footage():
    noise = np.random.default_rng(0).integers(0, 16, (7, *GROUND.shape), np.uint8)
    events = {
        20: scene(("car", 10, 10)),
        21: scene(("car", 150, 90)),
        55: scene(("car", 10, 10)),
        60: GROUND * 0,
    }
    picked = pick_frames(surveyed(events.get(i, GROUND + noise[i % 7]) for i in range(100)), 50)
    assert [candidate.index for candidate in picked] == [0, 20, 21]


def test_objects_count_for_more_than_light():
    images = [GROUND, GROUND + 15, GROUND - 15, scene(("car", 100, 60)), *[GROUND] * 20]
    assert [candidate.index for candidate in pick_frames(surveyed(images), 2)] == [0, 3]


def test_long_footage_is_thinned_all_over(monkeypatch):
    monkeypatch.setattr(survey_module, "MAX_CANDIDATES", 40)
    survey = surveyed(scene(("car", 37 * index % 280, 13 * index % 140)) for index in range(400))
    per_quarter, _ = np.histogram([candidate.index for candidate in survey.candidates], 4, (0, 400))
    assert per_quarter.sum() <= 40 and per_quarter.min() >= 5


@settings(max_examples=25)
@given(st.floats(10, 5000), st.integers(5, 60))
def test_validation_is_a_fifth_and_apart_in_time(length_s, count):
    signatures = np.random.default_rng(0).integers(-100, 100, (600, 16), np.int8)
    survey = Survey()
    survey.candidates = [
        Candidate(VIDEO, i, t, signatures[i]) for i, t in enumerate(np.linspace(0, length_s, 600))
    ]
    survey.lengths_s[VIDEO] = length_s
    picked = pick_frames(survey, count)
    train, val = ([c.time_s for c, own in picked.items() if own == split] for split in ("train", "val"))
    assert (len(picked), len(val)) == (count, round(count / 5))
    assert abs(np.subtract.outer(train, val)).min() >= min(length_s / 15, 2) - 1e-6
