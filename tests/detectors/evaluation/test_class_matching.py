import pytest

from detectors.errors import DetectorError
from detectors.evaluation.class_matching import match_classes


@pytest.mark.parametrize(
    ("model", "data", "pairs", "expected"),
    [
        (["car", "person", "dog"], ["Person", "CAR"], [], [1, 0, -1]),
        (["dining table", "tv", "dump_truck"], ["Dump-Truck", "tvmonitor", "diningtable"], [], [2, 1, 0]),
        (["sofa", "couch"], ["couch", "sofa"], [], [1, 0]),
        (["Hardhat"], ["NO-Hardhat", "hard hat"], [], [1]),
        (["car", "truck", "bus"], ["bus", "vehicle"], ["Car, truck = Vehicle"], [1, 1, 0]),
        (["tv, monitor"], ["screen"], ["tv, monitor=screen"], [0]),
    ],
)
def test_matching(model, data, pairs, expected):
    assert match_classes(model, data, pairs).tolist() == expected


@pytest.mark.parametrize(
    ("pairs", "words"),
    [
        ([], "no class in common"),
        (["car"], "needs two names"),
        (["cat=lorry"], "model has no class 'cat'"),
        (["car=van"], "one of: lorry"),
    ],
)
def test_refusals(pairs, words):
    with pytest.raises(DetectorError, match=words):
        match_classes(["car"], ["lorry"], pairs)
