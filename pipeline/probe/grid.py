"""A still with a grid, to read the coordinates of lines and zones from."""

import numpy as np

from pipeline.sources.picture import Picture
from sinks.jpeg import jpeg
from sinks.video.canvas import Canvas, colour, plate
from sinks.video.overlay import even_size

_STEPS = (10, 20, 50, 100, 200, 500, 1000)
_MOST_LINES = 14
_INK, _SHADOW = colour("facc15"), colour("111827")


def gridded_jpeg(picture: Picture) -> bytes:
    """At the picture's own size, so that an image viewer's coordinates agree with the labels."""
    width, height = picture.view.width, picture.view.height
    canvas = Canvas(picture.planes(even_size((width, height))))
    step = next((step for step in _STEPS if max(width, height) <= step * _MOST_LINES), _STEPS[-1])
    columns, rows = range(step, width, step), range(step, height, step)
    lines = [np.array([(x, 0), (x, height)]) for x in columns] + [
        np.array([(0, y), (width, y)]) for y in rows
    ]
    thickness, text_height = max(1, width // 1500), max(9, max(width, height) // 85)
    canvas.paths([line + thickness for line in lines], _SHADOW, thickness)
    canvas.paths(lines, _INK, thickness)
    for x in columns:
        sprite = plate(str(x), text_height, _SHADOW)
        for y in (0, height):
            canvas.stamp(sprite, x - sprite[0].shape[1] / 2, y)
    for y in rows:
        sprite = plate(str(y), text_height, _SHADOW)
        for x in (0, width):
            canvas.stamp(sprite, x, y - sprite[0].shape[0] / 2)
    return jpeg(canvas.bgr()[:height, :width], 95)
