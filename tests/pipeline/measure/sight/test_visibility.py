from itertools import pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from detectors.training.fog import add_fog
from pipeline.measure.haze import dehazed
from pipeline.measure.sight.reading import read
from pipeline.measure.sight.visibility import ClearView, judge
from tests.street import street, veiled


def reading(image):
    return read(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))


def judged(image, clear=None, band="unknown"):
    return judge(reading(image), clear or ClearView(), band)


def captioned(image):
    image = image.copy()
    for y in (14, 60, 172):
        cv2.putText(image, "M4 J18 12:00", (6, y), 0, 0.45, (0, 0, 0), 3)
        cv2.putText(image, "M4 J18 12:00", (6, y), 0, 0.45, (255, 255, 255), 1)
    return image


@given(st.integers(0, 5), st.integers(160, 240), st.floats(0.1, 0.5))
def test_the_score_falls_as_fog_thickens(scene, airlight, horizon):
    found = [
        judged(add_fog(street(scene), density, horizon=horizon, airlight=airlight)) for density in range(7)
    ]
    assert all(thick[1] < thin[1] for thin, thick in pairwise(found))
    assert found[0][0] == "clear" and found[-1][0] in ("poor", "severe")


@given(st.integers(16, 320), st.integers(16, 320), st.integers(0, 255), st.integers(0, 255))
def test_any_picture_has_a_score(width, height, one, other):
    image = np.random.default_rng(0).integers(
        min(one, other), max(one, other) + 1, (height, width, 3), np.uint8
    )
    assert 0 <= judged(image)[1] <= 1
    assert dehazed(image).shape == image.shape


def test_text_and_letterbox_bars_do_not_hide_fog():
    fog = veiled(street(), 0.06)
    boxed = cv2.copyMakeBorder(cv2.resize(fog, (200, 180)), 0, 0, 60, 60, cv2.BORDER_CONSTANT)
    assert {judged(image)[0] for image in (fog, captioned(fog), boxed)} <= {"poor", "severe"}
    assert judged(captioned(street()))[0] == "clear"


def test_night_glare_and_bare_asphalt_are_not_fog():
    night = cv2.convertScaleAbs(cv2.blur(street(), (5, 5)), alpha=0.15)
    glare = cv2.circle(street().copy(), (160, 60), 130, (255, 255, 255), -1)
    smooth = np.full_like(night, 105)
    assert {judged(image)[0] for image in (night, glare)} <= {"unknown", "clear"}
    assert judged(smooth)[0] == judged(night // 8)[0] == "unknown"
    grain = cv2.resize(np.random.default_rng(0).integers(102, 109, (60, 107, 3), np.uint8), (320, 180))
    assert judged(grain)[0] == "clear"


def test_a_learnt_view_shows_fog_that_one_picture_cannot():
    clear = ClearView()
    for _ in range(30):
        clear.learn(reading(street()), 1)
    dusk_fog = veiled(street(), 0.1, airlight=110)
    assert judged(dusk_fog)[1] > judged(dusk_fog, clear)[1] + 0.2
    assert judged(dusk_fog, clear)[0] in ("poor", "severe")
    assert judged(street(), clear)[0] == "clear"


def test_fog_is_not_learnt_as_the_clear_view():
    clear = ClearView()
    clear.learn(reading(veiled(street(), 0.15)), 1)
    assert clear == ClearView()


def test_a_score_near_an_edge_keeps_its_band():
    edge = min(
        (veiled(street(), left / 100) for left in range(10, 60)), key=lambda fog: abs(judged(fog)[1] - 0.5)
    )
    assert [judged(edge, band=band)[0] for band in ("reduced", "poor")] == ["reduced", "poor"]
    assert judged(edge, band="clear")[0] != "clear"


@pytest.mark.parametrize("left", [0.15, 0.4])
def test_dehazing_brings_back_the_contrast(left):
    restored = dehazed(veiled(street(), left))
    assert restored.std() > 0.7 * street().std()
    assert np.corrcoef(restored.ravel(), street().ravel())[0, 1] > 0.95
