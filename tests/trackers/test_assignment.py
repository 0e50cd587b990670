from itertools import permutations

import numpy as np
import pytest

from trackers.assignment import best_pairs


@pytest.mark.parametrize("shape", [(1, 1), (1, 4), (4, 1), (3, 5), (5, 3), (4, 4)])
def test_no_other_pairing_gains_more(shape):
    random = np.random.default_rng(0)
    for _ in range(20):
        gains = random.uniform(-1, 1, shape).clip(0)
        rows, columns = best_pairs(gains)
        wide = gains if shape[0] <= shape[1] else gains.T
        best = max(wide[range(len(wide)), way].sum() for way in permutations(range(max(shape)), len(wide)))
        assert gains[rows, columns].sum() == pytest.approx(best)
        assert len(set(rows)) == len(set(columns)) == len(rows) and (gains[rows, columns] > 0).all()
