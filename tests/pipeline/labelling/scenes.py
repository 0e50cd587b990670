"""The generated footage and its detector, in the form that labelling and evaluation take."""

from detectors.network import ModelInfo
from tests import footage
from tests.footage import WIDTH, picture, write_clip

GROUND = picture()


def scene(*blocks):
    """Blocks are (label, left, top), and measure 30x24."""
    return picture([(label, left + 15, top + 12) for label, left, top in blocks])


def write_video(path, images, rate=5):
    return write_clip(
        path,
        lambda time_s: images[round(time_s * rate)],
        len(images) / rate,
        rate,
        options={"crf": "12", "bf": "0"},
    )


class ColourDetector(footage.ColourDetector):
    info = ModelInfo(footage.ColourDetector.class_names, WIDTH, confidence=0.4)
    runtime = "colours"
    concurrency, batch_size = 1, 2

    def __init__(self, score=0.6):
        super().__init__()
        self.score = score

    def detect(self, images):
        results = super().detect(images)
        for found in results:
            found.confidence[:] = self.score
        return results
