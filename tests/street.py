"""A generated street with the sharp detail and shadows of a real picture, for visibility and health."""

import functools

import cv2
import numpy as np

from tests.footage import COLOURS, HEIGHT, WIDTH


@functools.cache
def street(scene=0):
    rng = np.random.default_rng(scene)
    grey = np.full((HEIGHT, WIDTH), 110, np.uint8)
    for _ in range(500):
        x, y, width, height = rng.integers((0, 0, 2, 2), (WIDTH, HEIGHT, 22, 14)).tolist()
        grey[y : y + height, x : x + width] = rng.integers(10, 215)
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)


def busy(time_s, scene=0, lanes=(70, 160, 250)):
    """In each lane a car passes y=90 every 2 s, at 1 s, 3 s and so on."""
    image, y = street(scene).copy(), round(90 + 110 * (time_s % 2 - 1))
    for x in lanes:
        cv2.rectangle(image, (x - 15, y - 12), (x + 14, y + 11), COLOURS["car"], -1)
    return image


def with_noise(image, time_s, sigma=2):
    noise = np.random.default_rng(round(time_s * 1000)).integers(
        -sigma, sigma + 1, (*image.shape[:2], 1), np.int16
    )
    return (image + noise).clip(0, 255).astype(np.uint8)


def veiled(image, left, airlight=205):
    """An even fog that leaves this share of the contrast."""
    return cv2.convertScaleAbs(image, alpha=left, beta=airlight * (1 - left))


def shifted(image, pixels):
    return np.roll(image, round(pixels), axis=1)
