import av
import cv2
import numpy as np
import pytest

from detectors.network import ModelInfo
from pipeline.analysis.asking import Asker
from pipeline.analysis.models import Model
from pipeline.measure.thumbnail import thumbnail
from pipeline.sources.picture import Picture, View
from tests.footage import COLOURS, ColourDetector, picture


class SmallDetector(ColourDetector):
    info = ModelInfo(ColourDetector.class_names, size=320)


@pytest.fixture
def model():
    model = Model("colours", "", SmallDetector(), 0.25)
    yield model
    model.pool.close()


def ask(asker, *corners):
    """Blocks of 30 pixels, which are too small to find once the picture is shrunk six times."""
    image = cv2.resize(picture(), (1920, 1080))
    for x, y in corners:
        image[y : y + 30, x : x + 30] = COLOURS["truck"]
    frame = Picture(av.VideoFrame.from_ndarray(image, format="bgr24"), View(1920, 1080))
    return asker.ask(frame, thumbnail(frame)).result().xyxy * 6


def test_tiles_find_small_objects_and_are_detected_again_only_where_something_moved(model):
    assert len(ask(Asker(model, (1920, 1080), live=False, may_tile=False), (1500, 900))) == 0
    asker = Asker(model, (1920, 1080), live=False, may_tile=True)
    assert ask(asker, (1500, 900)) == pytest.approx(np.array([[1500, 900, 1530, 930]]), abs=5)
    before = model.detector.calls
    assert ask(asker, (1500, 900), (100, 100))[:, 0] == pytest.approx([100, 1500], abs=5)
    assert model.detector.calls - before == 2


def test_a_box_cut_by_a_tiles_edge_is_left_to_its_neighbour(model):
    boxes = ask(Asker(model, (1920, 1080), live=False, may_tile=True), (1055, 100))
    assert boxes == pytest.approx(np.array([[1055, 100, 1085, 130]]), abs=5)
