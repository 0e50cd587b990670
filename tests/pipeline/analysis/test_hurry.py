import av
import pytest

from pipeline.analysis.analysis import Analysis
from pipeline.analysis.models import Model
from pipeline.sources.frame import Frame
from pipeline.sources.picture import Picture, View
from tests.footage import HEIGHT, WIDTH, ColourDetector, traffic


def analysed(behind_s):
    model = Model("colours", "colours", ColourDetector(), 0.25)
    analysis, settled = Analysis(model, (WIDTH, HEIGHT)), []
    for index in range(200):
        picture = Picture(av.VideoFrame.from_ndarray(traffic(index / 25), "bgr24"), View(WIDTH, HEIGHT))
        settled += analysis.push(Frame(index, index / 25, (index + 1) / 25, picture), behind_s)
    settled += analysis.flush()
    model.pool.close()
    return analysis, [track.label for _, scene in settled for track in scene.ended]


@pytest.mark.parametrize("behind_s", [0.5, 0.7])
def test_a_camera_that_is_behind_detects_less_and_keeps_its_tracks(behind_s):
    (calm, labels), (hurried, hurried_labels) = analysed(0.1), analysed(behind_s)
    assert hurried.detector_frames < 0.8 * calm.detector_frames
    assert (calm.postponed, hurried.postponed > 0) == (0, True)
    assert sorted(hurried_labels) == sorted(labels) == ["car", "car", "truck", "truck"]
