"""A drawn building site, and a detector that finds its machines and people by their colours."""

import functools
import math

import cv2
import numpy as np
import supervision as sv

WIDTH, HEIGHT = 480, 272
COLOURS = {"excavator": (20, 110, 245), "dump_truck": (30, 225, 225), "person": (235, 60, 40)}
_STEEL = (35, 35, 35)


class SiteDetector:
    class_names = tuple(COLOURS)

    calls = 0

    def detect(self, images):
        self.calls += len(images)
        return [self._find(image) for image in images]

    @staticmethod
    def _find(image):
        boxes, class_ids = [], []
        for class_id, colour in enumerate(np.array(list(COLOURS.values()))):
            paint = cv2.morphologyEx(
                cv2.inRange(image, colour - 45, colour + 45), cv2.MORPH_CLOSE, np.ones((7, 7))
            )
            for x, y, width, height, area in cv2.connectedComponentsWithStats(paint)[2][1:]:
                if area > (60 if class_id == 2 else 900):
                    boxes.append([x, y, x + width, y + height])
                    class_ids.append(class_id)
        return sv.Detections(
            np.array(boxes, np.float32).reshape(-1, 4),
            confidence=np.full(len(boxes), 0.9, np.float32),
            class_id=np.array(class_ids, int),
        )


@functools.cache
def _ground():
    rng = np.random.default_rng(3)
    layers = [cv2.resize(rng.normal(0, 22, (HEIGHT // n, WIDTH // n)), (WIDTH, HEIGHT)) for n in (4, 24)]
    return cv2.cvtColor((125 + sum(layers)).clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR)


def ground():
    return _ground().copy()


def body(image, x, y, colour, size=(76, 46)):
    """A studded block that stands on (x, y)."""
    left, top = round(x) - size[0] // 2, round(y) - size[1]
    cv2.rectangle(image, (left, top), (left + size[0], round(y)), colour, -1)
    for across, down in np.random.default_rng(1).uniform(0.08, 0.88, (size[0] * size[1] // 110, 2)):
        corner = np.array([left + across * size[0], top + down * size[1]], int)
        cv2.rectangle(image, corner, corner + 3, _STEEL, -1)
    return image


def excavator(image, x=150, y=190, swing_s=0.0):
    """Its arm goes up and down every six seconds of `swing_s`."""
    angle, pivot = 0.9 + 0.45 * math.sin(swing_s * math.tau / 6), np.array([x + 25, y - 40])
    joints = [
        (pivot + reach * np.array([math.cos(angle), -math.sin(angle)])).astype(int)
        for reach in range(0, 71, 10)
    ]
    cv2.line(image, joints[0], joints[-1], COLOURS["excavator"], 12)
    for joint in joints:
        cv2.circle(image, joint, 2, _STEEL, -1)
    return body(image, x, y, COLOURS["excavator"])


def truck(image, x, y):
    return body(image, x, y, COLOURS["dump_truck"])


def person(image, x, y, height=30):
    cv2.rectangle(image, (round(x) - 5, round(y) - height), (round(x) + 5, round(y)), COLOURS["person"], -1)
    return image


def filmed(image, time_s, sway_px=0.0):
    """With a sensor's noise, without which a still picture counts as frozen."""
    if sway_px:
        move = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), 0.1 * sway_px * math.sin(2.3 * time_s), 1)
        move[:, 2] += sway_px * np.sin(np.array([3.1, 4.7]) * time_s)
        image = cv2.warpAffine(image, move, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)
    return cv2.add(image, np.roll(_grain(), round(time_s * 7919), axis=0), dtype=cv2.CV_8U)


@functools.cache
def _grain():
    return np.random.default_rng(0).normal(0, 3, (HEIGHT, WIDTH, 1)).astype(np.int8).repeat(3, axis=2)
