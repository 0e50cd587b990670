"""Generated footage of coloured squares, and a detector that finds them by colour."""

import av
import cv2
import numpy as np
import supervision as sv

from detectors.network import ModelInfo

WIDTH, HEIGHT, SIDE = 320, 180, 30
COLOURS = {"red": (0, 0, 255), "green": (0, 255, 0)}
GROUND = cv2.cvtColor(
    cv2.resize(np.random.default_rng(0).integers(130, 200, (18, 32), np.uint8), (WIDTH, HEIGHT)),
    cv2.COLOR_GRAY2BGR,
)


def scene(*squares):
    """Squares are (colour, left, top)."""
    image = GROUND.copy()
    for colour, left, top in squares:
        image[top : top + SIDE, left : left + SIDE] = COLOURS[colour]
    return image


def write_video(path, images, rate=5):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(
            "libx264", rate, {"crf": "12", "preset": "ultrafast"}, width=WIDTH, height=HEIGHT
        )
        for image in images:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode())
    return path


class ColourDetector:
    class_names = tuple(COLOURS)
    info = ModelInfo(class_names, WIDTH)
    concurrency, batch_size = 2, 2

    def __init__(self):
        self.images_seen = []

    def detect(self, images):
        self.images_seen += [image.shape for image in images]
        return [self._squares(image) for image in images]

    def _squares(self, image):
        rows = []
        for class_id, colour in enumerate(COLOURS.values()):
            left, top, width, height = cv2.boundingRect(
                cv2.inRange(image, np.array(colour) - 60.0, np.array(colour) + 60.0)
            )
            if width:
                rows.append([left, top, left + width, top + height, class_id])
        table = np.array(rows, float).reshape(-1, 5)
        return sv.Detections(
            table[:, :4], confidence=np.full(len(rows), 0.9), class_id=table[:, 4].astype(int)
        )
