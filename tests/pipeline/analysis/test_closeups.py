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


class CloseDetector(ColourDetector):
    info = ModelInfo(ColourDetector.class_names, size=504, closeups=True)


@pytest.fixture
def model():
    model = Model("colours", "", CloseDetector(), 0.25)
    yield model
    model.pool.close()


def ask(asker, *corners, colour=COLOURS["person"], size=(1920, 1080)):
    """Figures of 12 by 36 pixels, which are too small to find in the whole picture."""
    image = cv2.resize(picture(), size) // 4 + 130
    for x, y in corners:
        image[y : y + 36, x : x + 12] = colour
    frame = Picture(av.VideoFrame.from_ndarray(image, format="bgr24"), View(*size))
    boxes = asker.ask(frame, thumbnail(frame)).result().xyxy * max(size) / 504
    return boxes[np.argsort(boxes[:, 0])]


@pytest.mark.parametrize("size", [(1920, 1080), (1080, 1920)])
def test_small_people_are_found_when_they_move_and_kept_while_they_stand(model, size):
    asker = Asker(model, size, live=False, may_tile=True)
    assert len(ask(asker, size=size)) == 0 and model.detector.calls == 1
    corners = [(0, 0), (300, 900), (330, 905), (1000, 200)]
    for _ in range(12):
        found = ask(asker, *corners, size=size)
        assert found == pytest.approx(np.array([[x, y, x + 12, y + 36] for x, y in corners]), abs=3)
    assert model.detector.calls == 25


def test_a_crowd_is_taken_up_row_by_row_and_still_costs_one_question(model):
    asker = Asker(model, (1920, 1080), live=False, may_tile=True)
    ask(asker)
    counts = [len(ask(asker, *[(100 + 170 * n + 8 * step, 500) for n in range(10)])) for step in range(4)]
    assert counts[-1] == 10 and model.detector.calls == 9


def test_motion_that_is_nobody_is_soon_left_alone(model):
    asker = Asker(model, (1920, 1080), live=False, may_tile=True)
    for step in range(20):
        assert len(ask(asker, (800 + step % 2 * 14, 500), colour=(0, 0, 0))) == 0
    assert 20 < model.detector.calls <= 23
