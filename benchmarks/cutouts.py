"""Real vehicles and people, cut out of their footage to be pasted back where an incident is wanted."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

import scenewatch
from benchmarks.data import WEIGHTS

_DIFFERENT = 22
_MARGIN = 0.06


@dataclass(frozen=True)
class Cutout:
    time_s: float
    box: tuple[int, int, int, int]
    pixels: np.ndarray
    opacity: np.ndarray

    def paste(self, image: np.ndarray, box: tuple[int, int, int, int] | None = None) -> None:
        """Where it was, or scaled into `box`."""
        left, top, right, bottom = box or self.box
        rows = slice(max(top, 0), min(bottom, image.shape[0]))
        columns = slice(max(left, 0), min(right, image.shape[1]))
        if rows.start >= rows.stop or columns.start >= columns.stop:
            return
        own = slice(rows.start - top, rows.stop - top), slice(columns.start - left, columns.stop - left)
        pixels, opacity = (
            cv2.resize(layer, (right - left, bottom - top), interpolation=cv2.INTER_AREA)[own]
            for layer in (self.pixels, self.opacity)
        )
        image[rows, columns] = cv2.blendLinear(pixels, image[rows, columns], opacity, 1 - opacity)


def passages(clip: Path, classes: list[str]) -> list[list[Cutout]]:
    """Each track's cut-outs, from the frames that show it whole. The longest journeys come first."""
    crops, stills = defaultdict(list), []
    with TemporaryDirectory() as out:
        run = scenewatch.run(clip, model=WEIGHTS, classes=classes, out=out, video=False, images=True)
        for result in run:
            image, tracks = result.image, result.detections
            if (result.frame or 0) % 15 == 0:
                stills.append(image)
            for track_id, box in zip(np.asarray(tracks.tracker_id), tracks.xyxy, strict=True):
                margin = _MARGIN * (box[2:] - box[:2])
                left, top, right, bottom = (
                    np.r_[box[:2] - margin, box[2:] + margin].round().astype(int).tolist()
                )
                if min(left, top) >= 0 and right <= result.size[0] and bottom <= result.size[1]:
                    crops[track_id].append(
                        (result.media_s, (left, top, right, bottom), image[top:bottom, left:right].copy())
                    )
    empty = np.median(stills[:: len(stills) // 15 + 1], axis=0).astype(np.uint8)
    found = [[Cutout(*crop, _opacity(crop[2], empty, crop[1])) for crop in track] for track in crops.values()]
    return sorted(found, key=lambda cuts: -float(np.linalg.norm(np.subtract(cuts[0].box, cuts[-1].box))))


def _opacity(pixels: np.ndarray, empty: np.ndarray, box: tuple[int, int, int, int]) -> np.ndarray:
    left, top, right, bottom = box
    differs = cv2.absdiff(pixels, empty[top:bottom, left:right]).max(axis=2) > _DIFFERENT
    mask = np.zeros(differs.shape, np.float32)
    if differs.any():
        cv2.fillConvexPoly(mask, cv2.convexHull(cv2.findNonZero(differs.astype(np.uint8))), (1.0,))
    return cv2.blur(mask, (3, 3))
