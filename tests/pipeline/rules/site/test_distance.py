import numpy as np
import pytest

from pipeline.ground import Ground
from pipeline.rules.site.distance import estimated_m, measured_m

SIZE = 1280, 720


def camera(rng):
    """The map from metres right, ahead and up to pixels, and how far ahead the camera looks."""
    tilt, height_m = np.radians(rng.uniform(22, 38)), rng.uniform(8, 20)

    def pixel(x, y, z=0.0):
        depth = y * np.cos(tilt) + (height_m - z) * np.sin(tilt)
        return 640 + 1280 * x / depth, 360 + 1280 * ((height_m - z) * np.cos(tilt) - y * np.sin(tilt)) / depth

    return pixel, height_m / np.tan(tilt)


@pytest.mark.parametrize("seed", range(30))
def test_distances_beside_and_before_a_machine_seen_in_perspective(seed):
    pixel, ahead_m = camera(rng := np.random.default_rng(seed))
    known = [(x, ahead_m + y) for x in (-5, 5) for y in (-5, 5)]
    ground = Ground.through([pixel(*point) for point in known], known)
    machine = pixel(-3, ahead_m)[0], pixel(0, ahead_m + 3, 3)[1], *pixel(3, ahead_m)
    true_m = rng.uniform(1, 5)
    x, y = (3 + true_m, ahead_m) if seed % 2 else (rng.uniform(-2, 2), ahead_m - true_m)
    (across, feet), head = pixel(x, y), pixel(x, y, 1.75)[1]
    person = across - 10, head, across + 10, feet
    assert measured_m(ground, person, machine) == pytest.approx(true_m, abs=0.01)
    assert estimated_m(person, feet - head, 1.75, machine, SIZE) == pytest.approx(true_m, rel=0.6)
