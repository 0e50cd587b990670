"""Real footage with fog or a fault added, and encoded again as a camera would."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
import supervision as sv

import scenewatch
from benchmarks.data import DATA
from detectors.training.fog import add_fog
from sinks.event import Event

Timed = tuple[float, np.ndarray]
"""Seconds, and a BGR picture."""


def pictures(clip: Path, most_rate: float = 16, most_width: int = 1280) -> Iterator[Timed]:
    """The clip's frames, thinned evenly and scaled down to these limits."""
    with av.open(str(clip)) as source:
        video = source.streams.video[0]
        rate, scale = float(video.average_rate or 25), min(1, most_width / video.codec_context.width)
        step = int(np.ceil(rate / most_rate))
        for index, frame in enumerate(source.decode(video)):
            if index % step == 0:
                width, height = (round(side * scale / 2) * 2 for side in (frame.width, frame.height))
                yield index / rate, frame.to_ndarray(format="bgr24", width=width, height=height)


def staged(target: Path, make: Callable[[], Iterable[Timed]], crf: int = 23, key_every: int = 30) -> Path:
    """`target`, encoded from `make()` unless an earlier run left it."""
    if target.exists():
        return target
    partial, options = target.with_suffix(".partial"), {"crf": str(crf), "g": str(key_every)}
    with av.open(str(partial), "w", format="mp4") as output:
        stream = output.add_stream("libx264", 15, options=options | {"preset": "veryfast", "threads": "1"})
        context = stream.codec_context
        context.time_base = Fraction(1, 1000)
        for index, (time_s, image) in enumerate(make()):
            if index == 0:
                context.height, context.width = image.shape[:2]
            frame = av.VideoFrame.from_ndarray(image, format="bgr24")
            frame.pts, frame.time_base = round(time_s * 1000), context.time_base
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return partial.rename(target)


def road_clips() -> list[Path]:
    """Every fixed road camera without fog."""
    return sorted(
        clip
        for name in ("video/road_*", "video/night_*", "tracking/Jam*")
        for clip in DATA.glob(f"{name}.mp4")
    )


def noisy(frames: Iterable[Timed], sigma: float) -> Iterator[Timed]:
    """With a sensor's noise."""
    rng, grain = np.random.default_rng(0), None
    for time_s, image in frames:
        if grain is None:
            grain = rng.normal(0, sigma, (7, *image.shape[:2], 1)).round().astype(np.int8).repeat(3, axis=3)
        shifted = np.roll(grain[rng.integers(7)], rng.integers(len(image)), axis=0)
        yield time_s, cv2.add(image, shifted, dtype=cv2.CV_8U)


def ground_fog(image: np.ndarray, left: float) -> np.ndarray:
    """The patchy fog of training, leaving about this share of the contrast at mid-picture."""
    return add_fog(image, -np.log(left) / 0.6, rng=np.random.default_rng(1))


def sloping_fog(image: np.ndarray, left: float) -> np.ndarray:
    """A duller, bluish fog, in which distance rises evenly from the bottom row to the top."""
    rows = (left ** np.linspace(1.8, 0.2, len(image))).astype(np.float32)
    clear = np.repeat(rows[:, None], image.shape[1], axis=1)
    return cv2.blendLinear(
        image, np.tile(np.array([180, 172, 168], np.uint8), (*clear.shape, 1)), clear, 1 - clear
    )


def even_fog(image: np.ndarray, left: float) -> np.ndarray:
    """A bright veil over everything alike."""
    return cv2.convertScaleAbs(image, alpha=left, beta=230 * (1 - left))


FOGS = {"ground": ground_fog, "sloping": sloping_fog, "even": even_fog}


class _NoDetector:
    class_names = ("car",)

    def detect(self, images: Sequence[np.ndarray]) -> list[sv.Detections]:
        return [sv.Detections.empty() for _ in images]


def watched(*sources: Path) -> list[Event]:
    """The visibility and health events of a run. They do not depend on what is detected."""
    with tempfile.TemporaryDirectory() as out:
        detector: Any = _NoDetector()
        run = scenewatch.run(*sources, detector=detector, out=out, video=False)
        return [event for result in run for event in result.events]
