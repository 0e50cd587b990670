import numpy as np
import pytest

from detectors.paper.anchors import STANDARD, fit_anchors, kmeans_ratios, kmeans_shapes, published_anchors
from detectors.paper.blueprint import Blueprint


def around(centres, count=40):
    noise = np.random.default_rng(0).uniform(0.95, 1.05, (count, len(centres), 2))
    return (np.array(centres) * noise).reshape(-1, 2)


def test_kmeans_finds_uneven_clusters():
    sizes = np.concatenate([around([(100, 40)], 25), around([(8, 12)], 60), around([(20, 60)], 40)])
    np.testing.assert_allclose(kmeans_shapes(sizes, 3), [(8, 12), (20, 60), (100, 40)], rtol=0.02)


def test_ratios_ignore_size():
    sizes = around([(10, 5), (300, 150), (20, 20), (90, 90), (7, 21), (100, 300)])
    assert kmeans_ratios(sizes) == pytest.approx((0.5, 1, 3), rel=0.02)


def test_anchors_are_refitted_only_where_needed():
    usual, slivers = around([(30, 50), (100, 80)]), around([(400, 5), (200, 4)])
    yolo, pam = Blueprint.published("yolov5s"), Blueprint.published("pam-yolo")
    assert fit_anchors(yolo, usual) == STANDARD
    assert np.array(fit_anchors(yolo, slivers))[..., 1].max() < 6
    assert np.array(fit_anchors(pam, usual)).max() < 106
    assert fit_anchors(pam, usual[:10]) == published_anchors(pam)


def test_identical_boxes_give_usable_anchors():
    assert np.allclose(fit_anchors(Blueprint.published("pam-yolo"), np.full((100, 2), 20.0)), 20)


def test_rcnn_ratios_are_fitted_for_the_paper_model_alone():
    def ratios(name, sizes):
        return [height / width for width, height in fit_anchors(Blueprint.published(name), sizes)[0]]

    sizes = around([(90, 30), (50, 50), (20, 80)])
    assert ratios("faster-rcnn", sizes) == pytest.approx([0.5, 1, 2], rel=0.01)
    assert ratios("at-ffrcnn", sizes) == pytest.approx([1 / 3, 1, 4], rel=0.02)
    assert ratios("at-ffrcnn", sizes[:3]) == pytest.approx([1.4, 1.7, 0.667], rel=0.01)


@pytest.mark.parametrize(("side", "smallest"), [(60, 32), (10, 16), (4, 8)])
def test_rcnn_anchors_shrink_for_tiny_objects(side, smallest):
    anchors = fit_anchors(Blueprint.published("faster-rcnn"), around([(side, side)]))
    assert [level[1] for level in anchors] == [(smallest * 2**level,) * 2 for level in range(5)]
