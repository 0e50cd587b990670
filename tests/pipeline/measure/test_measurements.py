import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.measure.boxes import appearances, displacements
from pipeline.measure.camera_motion import camera_shift
from pipeline.measure.change import has_changed
from pipeline.measure.cuts import is_cut
from pipeline.measure.light import brightened
from pipeline.measure.masks import Masks
from tests.footage import COLOURS, picture


def grey(blocks=(), scene=0):
    return cv2.cvtColor(picture(blocks, scene), cv2.COLOR_BGR2GRAY)


def shifted(image, x, y):
    return cv2.warpAffine(
        image, np.float32([[1, 0, x], [0, 1, y]]), image.shape[::-1], borderMode=cv2.BORDER_REFLECT
    )


def noisy(image, seed):
    return (image + np.random.default_rng(seed).normal(0, 2.5, image.shape)).clip(0, 255).astype(np.uint8)


def test_another_scene_is_a_cut_but_pans_light_and_traffic_are_not():
    assert is_cut(grey(), grey(scene=1))
    convoy = [("truck", x, y) for x in (100, 130, 160) for y in (70, 94)]
    assert not any(is_cut(grey(), other) for other in (shifted(grey(), 25, -8), grey() // 2, grey(convoy)))


def test_a_tiny_figure_is_a_change_but_noise_is_not():
    walker = grey()
    walker[80:86, 100:102] -= 45
    assert has_changed(noisy(grey(), 1), noisy(walker, 2))
    assert not has_changed(noisy(grey(), 1), noisy(grey(), 2))


@given(st.floats(1, 6), st.floats(-6, 6))
def test_the_cameras_shift_is_found_despite_traffic(x, y):
    found = camera_shift(grey([("car", 100, 60)]), shifted(grey([("car", 100, 70)]), x, y))
    assert found * (320, 180) == pytest.approx((x, y), abs=0.25)


def test_traffic_alone_is_no_shift():
    assert camera_shift(grey([("car", 100, 60)]), grey([("car", 100, 70)])) is None


def test_each_box_gets_the_motion_of_its_own_content():
    before, after = grey(), grey()
    before[40:80, 60:110] = after[43:83, 65:115] = grey(scene=1)[:40, :50]
    boxes = np.array([[65, 43, 115, 83], [200, 100, 260, 150]]) / (320, 180, 320, 180)
    assert displacements(before, after, boxes) * (320, 180) == pytest.approx(
        np.array([[5, 3], [0, 0]]), abs=0.3
    )


def test_appearance_is_the_colour_inside_the_box():
    box = np.array([[85, 48, 115, 72]]) / (320, 180, 320, 180)
    assert appearances(picture([("car", 100, 60)]), box)[0] * 255 == pytest.approx(COLOURS["car"] * 4)


def test_only_dark_pictures_are_brightened_whatever_their_lamps():
    day, night = picture(), picture() // 8
    night[:10, :10] = 255
    assert brightened(day) is day and brightened(night).mean() > 100


def test_overlapping_masks_hide_boxes_by_their_centre():
    masks = Masks(
        [[(0, 0), (60, 0), (60, 60), (0, 60)], [(20, 20), (80, 20), (80, 80), (20, 80)]], (100, 100)
    )
    assert masks.keeps(np.array([[30, 30, 50, 50], [70, 70, 100, 100], [90, 90, 130, 130]])).tolist() == [
        0,
        1,
        1,
    ]
