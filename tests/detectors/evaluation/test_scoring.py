import pytest
import supervision as sv

from detectors.evaluation.scoring import score
from tests.detectors.evaluation.making import A, B, C, found, truth

NAMES = ["car", "truck", "bus"]


def test_values_worked_out_by_hand(capfd):
    # Cars: right, wrong, right. Precision is 1 at the 51 recalls up to a half, and 2/3 at the other 50.
    # The truck overlaps by 0.72, which passes five of the ten thresholds. No bus is labelled.
    samples = [truth((A, 0), (B, 0)), truth(([0, 0, 10, 10], 1))]
    detections = [found((A, 0, 0.9), (C, 0, 0.8), (B, 0, 0.7)), found(([0, 0, 10, 7.2], 1, 0.5), (A, 2, 0.9))]
    scores = score(samples, detections, NAMES)
    cars = (51 + 50 * 2 / 3) / 101
    assert {name: (own.ap, own.boxes) for name, own in scores.classes.items()} == {
        "car": (pytest.approx(cars), 2),
        "truck": (pytest.approx(0.5), 1),
    }
    assert (scores.ap, scores.ap50, scores.ap75) == pytest.approx(
        [(cars + 0.5) / 2, (cars + 1) / 2, cars / 2]
    )
    assert scores.sizes == {"small": pytest.approx(0.5), "medium": None, "large": pytest.approx(cars)}
    assert capfd.readouterr() == ("", "")


def test_a_false_alarm_on_a_background_picture_counts():
    assert score(
        [truth((A, 0)), truth()], [found((A, 0, 0.5)), found((A, 0, 0.9))], NAMES
    ).ap == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("kind", "box", "expected"),
    [("ignored", B, 1), ("ignored", [210, 10, 230, 30], 0.5), ("crowd", [210, 10, 230, 30], 1)],
)
def test_a_crowd_excuses_what_is_inside_but_a_difficult_object_only_itself(kind, box, expected):
    sample = truth((A, 0), (B, 0), **{kind: [1]})
    assert score([sample], [found((box, 0, 0.9), (A, 0, 0.5))], NAMES).ap == pytest.approx(expected)


def test_nothing_found_or_nothing_labelled_scores_zero():
    assert score([truth((A, 0))], [sv.Detections.empty()], NAMES).classes["car"].ap == 0
    unlabelled = score([truth()], [found((A, 0, 0.9))], NAMES)
    assert (unlabelled.ap, unlabelled.classes) == (0, {})


def test_dense_pictures_need_a_higher_limit():
    boxes = [[x, 0, x + 4, 4] for x in range(0, 600, 4)]
    pair = [truth(*((box, 0) for box in boxes))], [found(*((box, 0, 0.9) for box in boxes))]
    assert score(*pair, NAMES).ap == pytest.approx(67 / 101)
    assert score(*pair, NAMES, max_detections=150).ap == pytest.approx(1)
