"""Generated data sets that a network can learn in seconds."""

import cv2
import numpy as np

COLOURS = {"red": (40, 40, 230), "green": (60, 220, 60)}


def write_scenes(folder, count=8, val=True):
    """A YOLO data set of one red and one green box on noise, 96 by 64, with the same pictures for val."""
    rng = np.random.default_rng(0)
    (folder / "images").mkdir(parents=True)
    (folder / "labels").mkdir()
    for number in range(count):
        image, lines = rng.integers(60, 100, (64, 96, 3), np.uint8), []
        for half, class_id in enumerate(rng.permutation(2)):
            width, height = rng.integers(20, 40, 2)
            x, y = 48 * half + rng.integers(0, 48 - width), rng.integers(0, 64 - height)
            image[y : y + height, x : x + width] = list(COLOURS.values())[class_id]
            lines.append(
                f"{class_id} {(x + width / 2) / 96} {(y + height / 2) / 64} {width / 96} {height / 64}\n"
            )
        cv2.imwrite(str(folder / "images" / f"{number:03}.png"), image)
        (folder / "labels" / f"{number:03}.txt").write_text("".join(lines))
    (folder / "data.yaml").write_text("train: images\nnames: [red, green]\n" + "val: images\n" * val)
    return folder
