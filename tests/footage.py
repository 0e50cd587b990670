"""Generated footage, and a detector for it, so that the whole pipeline is testable without a model."""

from fractions import Fraction

import av
import cv2
import numpy as np
import supervision as sv

WIDTH, HEIGHT = 320, 180
COLOURS = {"car": (40, 40, 230), "truck": (40, 230, 40), "person": (230, 40, 40)}


class ColourDetector:
    """Finds the coloured blocks that `picture` draws."""

    class_names = tuple(COLOURS)

    def __init__(self):
        self.calls = 0

    def detect(self, images):
        self.calls += len(images)
        return [self._blocks(image) for image in images]

    def _blocks(self, image):
        boxes, class_ids = [], []
        for class_id, colour in enumerate(np.array(list(COLOURS.values()))):
            matching = cv2.inRange(image, colour - 60, colour + 60)
            for x, y, width, height, area in cv2.connectedComponentsWithStats(matching)[2][1:]:
                if area > 40:
                    boxes.append([x, y, x + width, y + height])
                    class_ids.append(class_id)
        return sv.Detections(
            np.array(boxes, np.float32).reshape(-1, 4),
            confidence=np.full(len(boxes), 0.9, np.float32),
            class_id=np.array(class_ids, int),
        )


def picture(blocks=(), scene=0):
    """A grey scene with a 30x24 block at each (label, centre x, centre y)."""
    patches = np.random.default_rng(scene).integers(70, 170, (18, 32), np.uint8)
    image = cv2.cvtColor(cv2.resize(patches, (WIDTH, HEIGHT)), cv2.COLOR_GRAY2BGR)
    for label, x, y in blocks:
        cv2.rectangle(
            image, (round(x) - 15, round(y) - 12), (round(x) + 14, round(y) + 11), COLOURS[label], -1
        )
    return image


def traffic(time_s):
    """Every 4 s a car goes down the left, passing y=90 at 1.5 s, and a truck up the right, at 2.5 s."""
    phase = time_s % 4
    return picture([("car", 100, 90 + 80 * (phase - 1.5)), ("truck", 220, 90 - 80 * (phase - 2.5))])


def shows(image, time_s):
    """Whether a decoded image is the traffic of that moment, and not of a frame earlier or later."""
    errors = [
        cv2.norm(image, traffic(time_s + shift_s), cv2.NORM_L1) / image.size for shift_s in (0, -0.04, 0.04)
    ]
    return errors[0] == min(errors) < 5


def write_clip(
    path, draw=traffic, seconds=4, rate=25, times=None, codec="libx264", options=None, container=None
):
    """Encode `draw(time_s)`, a BGR image, at a steady rate or at the given times."""
    times = np.arange(round(seconds * rate)) / rate if times is None else times
    if options is None:
        options = {"preset": "veryfast", "g": str(rate)} if codec == "libx264" else {}
    with av.open(f"file:{path}", "w", options=container) as output:
        stream = output.add_stream(codec, rate, options=options)
        context = stream.codec_context
        context.height, context.width = draw(0.0).shape[:2]
        context.pix_fmt = "yuv420p"
        context.time_base = Fraction(1, rate if path.suffix == ".avi" else 1000)
        for time_s in times:
            frame = av.VideoFrame.from_ndarray(draw(time_s), format="bgr24")
            frame.pts, frame.time_base = round(time_s / context.time_base), context.time_base
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return path
