import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.ground import Ground
from tests.rendered_road import Camera

PIXELS = [(100, 300), (500, 300), (350, 100), (250, 100)]
METRES = [(0, 0), (7, 0), (7, 40), (0, 40)]


@given(st.floats(4, 30), st.floats(8, 60), st.floats(-30, 30), st.floats(-8, 8), st.floats(10, 120))
def test_any_place_on_the_ground_is_recovered_even_on_a_map_grid(height_m, tilt_deg, pan_deg, x, y):
    camera, marks = Camera(height_m, tilt_deg, pan_deg), [(0, 12), (3.5, 12), (3.5, 100), (0, 100)]
    pixels = camera.project([(*mark, 0) for mark in [*marks, (x, y)]]).tolist()
    ground = Ground.through(pixels[:4], [(east + 500_000, north + 5_700_000) for east, north in marks])
    assert ground.position(*pixels[4]) == pytest.approx((x + 500_000, y + 5_700_000), abs=0.01)


def test_the_sky_has_no_position():
    ground = Ground.through(PIXELS, METRES)
    assert ground.position(300, 0) is None and ground.distance_m((300, 0), PIXELS[0]) is None
    assert ground.distance_m(PIXELS[0], PIXELS[3]) == pytest.approx(40)


def test_points_in_a_row_are_welcome_beside_four_that_are_not():
    assert Ground.through([*PIXELS, (300, 300)], [*METRES, (3.5, 0)]).position(200, 300) == pytest.approx(
        (1.75, 0), abs=1e-6
    )


@pytest.mark.parametrize(
    ("pixels", "metres", "cause"),
    [
        (PIXELS[:3], METRES[:3], "four or more"),
        ([*PIXELS[:3], PIXELS[0]], METRES, "points 1 and 4 are the same in the picture"),
        ([(0, 0), (100, 101), (200, 200), (300, 301)], METRES, "in a row in the picture"),
        ([*PIXELS[:3], (300, 301)], METRES, "in a row in the picture"),
        (PIXELS, [*METRES[:3], (3, 0)], "in a row on the ground"),
        (PIXELS, [METRES[1], METRES[0], *METRES[2:]], "swapped"),
        (PIXELS, [(51 + x / 1e5, y / 1e5) for x, y in METRES], "not degrees"),
        ([*PIXELS, (300, 200)], [*METRES, (6, 12)], "disagree"),
    ],
)
def test_points_that_fix_no_ground_are_refused(pixels, metres, cause):
    with pytest.raises(ValueError, match=cause):
        Ground.through(pixels, metres)
