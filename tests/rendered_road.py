"""A straight road seen by a pinhole camera, so that every position and speed is known."""

import math
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from tests.footage import COLOURS

SIZES_M = {"car": (1.8, 4.4, 1.5), "truck": (2.5, 10.0, 3.5)}


@dataclass(frozen=True)
class Camera:
    """Above the origin. The road runs along y, and x is to its right."""

    height_m: float = 8.0
    tilt_deg: float = 20.0
    pan_deg: float = 0.0
    size: tuple[int, int] = (640, 360)
    focal: float = 1.0
    """In picture widths."""

    def project(self, points):
        tilt, pan = math.radians(self.tilt_deg), math.radians(self.pan_deg)
        right = np.array([math.cos(pan), -math.sin(pan), 0])
        forward = np.array([math.sin(pan) * math.cos(tilt), math.cos(pan) * math.cos(tilt), -math.sin(tilt)])
        seen = (np.array(points, float) - [0, 0, self.height_m]) @ np.array(
            [right, np.cross(forward, right), forward]
        ).T
        return (
            seen[:, :2] / np.maximum(seen[:, 2:], 0.1) * self.focal * self.size[0] + np.array(self.size) / 2
        )

    def calibration(self, xs, ys):
        """The corners of a rectangle on the road, each read to the nearest pixel."""
        corners = list(product(xs, ys))
        pixels = self.project([(x, y, 0) for x, y in corners]).round().tolist()
        return [{"pixel": pixel, "metres": corner} for pixel, corner in zip(pixels, corners, strict=True)]

    def empty_road(self):
        patches = np.random.default_rng(0).integers(95, 125, (36, 64), np.uint8)
        return cv2.cvtColor(cv2.resize(patches, self.size), cv2.COLOR_GRAY2BGR)

    def outline(self, label, x, y):
        """Of a solid block of the vehicle's size, centred on this place."""
        width, length, height = SIZES_M[label]
        corners = product((x - width / 2, x + width / 2), (y - length / 2, y + length / 2), (0, height))
        return self.project(list(corners))

    def draw(self, image, label, x, y):
        corners = (16 * self.outline(label, x, y)).round().astype(np.int32)
        cv2.fillConvexPoly(image, cv2.convexHull(corners), COLOURS[label], cv2.LINE_AA, shift=4)
