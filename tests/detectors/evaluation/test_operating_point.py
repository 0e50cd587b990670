import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from detectors.evaluation.operating_point import OperatingPoint, Outcomes, confusion_matrix
from tests.detectors.evaluation.making import A, B, C, found, truth


def test_the_suggested_threshold_lies_between_right_and_wrong():
    outcomes = Outcomes([truth((A, 0), (B, 1))], [found((C, 0, 0.2), (A, 0, 0.9), (B, 1, 0.6))])
    assert outcomes.best() == OperatingPoint(0.4, 1, 1)
    assert outcomes.best(class_id=0) == OperatingPoint(0.55, 1, 1)
    assert outcomes.at(0.7) == OperatingPoint(0.7, 1, 0.5)


def test_no_threshold_is_suggested_when_nothing_is_right():
    assert Outcomes([truth((A, 0))], [found((B, 0, 0.9))]).best() is None


def test_confusion_tells_mistaken_missed_false_and_excused():
    samples = [truth((A, 0), (B, 0), (C, 1)), truth((A, 1), crowd=[0])]
    detections = [found((A, 1, 0.9), (A, 0, 0.6), (B, 1, 0.9), (C, 1, 0.1)), found(([5, 5, 20, 20], 1, 0.9))]
    assert confusion_matrix(samples, detections, 2, 0.5).tolist() == [[1, 1, 0], [0, 0, 1], [0, 1, 0]]


BOXES = st.builds(lambda x, width: [x, 0, x + width, 10], st.integers(0, 12), st.integers(4, 10))
CLASSES = st.integers(0, 1)


@given(
    st.lists(st.tuples(BOXES, CLASSES), min_size=1, max_size=5),
    st.lists(st.tuples(BOXES, CLASSES, st.sampled_from([0.2, 0.5, 0.501, 1.0])), max_size=7),
)
def test_the_suggestion_is_best_and_agrees_with_the_matrix(true_rows, found_rows):
    samples, detections = [truth(*true_rows)], [found(*found_rows)]
    outcomes = Outcomes(samples, detections)
    best = outcomes.best() or outcomes.at(0)
    assert all(best.f1 >= outcomes.at(score).f1 - 1e-9 for _, _, score in found_rows)
    counts = confusion_matrix(samples, detections, 2, best.threshold)
    assert counts[:2].sum() == len(true_rows)
    assert counts[:, :2].sum() == sum(score >= best.threshold for _, _, score in found_rows)
    assert np.trace(counts) == pytest.approx(best.recall * len(true_rows))
