"""The excavator clip as it is and restaged, each with what its machines and people are known to do."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from benchmarks.cutouts import Cutout, passages
from benchmarks.data import DATA, WORK
from benchmarks.staging import Timed, noisy, pictures, staged

CLIP = DATA / "video/construction_excavator_truck.mp4"
Stretches = dict[str, list[tuple[float, float, str]]]
"""By label: from and to, in seconds, and the state."""

LABELLED: Stretches = {
    "excavator": [(2, 19, "idle"), (20, 78, "working")],
    "dump_truck": [(2, 9, "travelling"), (12, 23, "travelling"), (24, 78, "idle")],
}
"""Model-labelled, from a still of each second. The first two seconds are another shot."""

_RATE = 10
_STILL_S = 24
_TRUCK = [
    (365, 152),
    (470, 140),
    (500, 108),
    (570, 112),
    (590, 165),
    (585, 215),
    (545, 245),
    (490, 268),
    (420, 245),
]
"""Its outline at 45 s."""


@dataclass(frozen=True)
class Stage:
    title: str
    footage: Callable[[], Iterator[Timed]] | None
    truth: Stretches = field(default_factory=dict)
    encounters: int = 0

    def clip(self) -> Path:
        footage = self.footage
        if footage is None:
            return CLIP
        return staged(
            WORK / f"site-{self.title.replace(' ', '-')}.mp4", lambda: noisy(footage(), 2.5), crf=21
        )


@functools.cache
def _frames() -> list[np.ndarray]:
    return [image for _, image in pictures(CLIP, most_rate=_RATE + 0.1)]


def _at(time_s: float) -> np.ndarray:
    return _frames()[round(time_s * _RATE)].copy()


def _play(seconds: float, draw: Callable[[float], np.ndarray]) -> Callable[[], Iterator[Timed]]:
    return lambda: ((step / _RATE, draw(step / _RATE)) for step in range(round(seconds * _RATE)))


def _swayed(image: np.ndarray, time_s: float, pixels: float) -> np.ndarray:
    height, width = image.shape[:2]
    move = cv2.getRotationMatrix2D((width / 2, height / 2), 0.08 * pixels * math.sin(2.9 * time_s), 1)
    move[:, 2] += pixels * np.sin(np.array([3.7, 5.3]) * time_s) * (1, 0.6)
    return cv2.warpAffine(image, move, (width, height), borderMode=cv2.BORDER_REFLECT)


def _drifting(image: np.ndarray, time_s: float, softness: float) -> np.ndarray:
    """Patches, from 0 to 1, that cross the picture in twenty seconds."""
    height, width = image.shape[:2]
    sky = cv2.resize(
        np.random.default_rng(2).normal(size=(5, 24)).astype(np.float32),
        (3 * width, height),
        interpolation=cv2.INTER_CUBIC,
    )
    left = round(time_s * width / 20)
    return np.clip(0.5 + sky[:, left : left + width] / softness, 0, 1)


def _dusty(image: np.ndarray, time_s: float) -> np.ndarray:
    dust = 0.7 * _drifting(image, time_s, 2.5)
    return cv2.blendLinear(
        np.tile(np.array([165, 185, 200], np.uint8), (*dust.shape, 1)), image, dust, 1 - dust
    )


def _shaded(image: np.ndarray, time_s: float, softness: float) -> np.ndarray:
    return (image * (1 - 0.5 * _drifting(image, time_s, softness))[..., None]).astype(np.uint8)


@functools.cache
def _truck() -> Cutout:
    outline = np.array(_TRUCK, np.int32)
    opacity = cv2.blur(cv2.fillPoly(np.zeros((360, 640), np.float32), [outline], (1.0,)), (3, 3))
    (left, top), (right, bottom) = outline.min(axis=0), outline.max(axis=0)
    return Cutout(
        0, (left, top, right, bottom), _at(45)[top:bottom, left:right], opacity[top:bottom, left:right]
    )


@functools.cache
def _car() -> Cutout:
    return max(passages(DATA / "video/road_suburban.mp4", ["car"])[0], key=lambda cut: cut.pixels.size)


def _passed(image: np.ndarray, time_s: float, vehicle: Cutout, size: tuple[int, int]) -> np.ndarray:
    right = round(45 * (time_s - 4))
    vehicle.paste(image, (right - size[0], 340 - size[1], right, 340))
    return image


def _hidden(time_s: float) -> np.ndarray:
    """A stack of cabins is set down before the excavator for two and a half minutes."""
    image = _at(45)
    if (top := round(360 * (1 - np.clip(min(time_s - 6, 160 - time_s) / 2, 0, 1)))) < 340:
        image[top + 20 :, 90:370] = np.array([120, 95, 70]) + 14 * (np.arange(280)[:, None] // 6 % 2)
    return image


def activity_stages() -> list[Stage]:
    def parked(title: str, draw: Callable[[float], np.ndarray]) -> Stage:
        return Stage(title, _play(_STILL_S, draw), {label: [(0, _STILL_S, "idle")] for label in LABELLED})

    def pausing(time_s: float) -> np.ndarray:
        return _swayed(_at(52 + min(time_s, 10) + max(0, time_s - 24)), time_s, 4)

    return [
        Stage("the clip", None, LABELLED),
        parked("still", lambda _: _at(15)),
        parked("swaying 3 px", lambda time_s: _swayed(_at(15), time_s, 3)),
        parked("swaying 10 px", lambda time_s: _swayed(_at(45), time_s, 10)),
        parked("dust", lambda time_s: _dusty(_at(21), time_s)),
        parked("cloud shadows", lambda time_s: _shaded(_at(45), time_s, 1.0)),
        parked("hard shadows", lambda time_s: _shaded(_at(21), time_s, 0.05)),
        parked("a truck passes", lambda time_s: _passed(_at(45), time_s, _truck(), (225, 160))),
        parked("a car passes", lambda time_s: _passed(_at(21), time_s, _car(), (130, 75))),
        Stage(
            "work and a pause swaying",
            _play(34, pausing),
            {
                "excavator": [(0, 10, "working"), (10, 24, "idle"), (24, 34, "working")],
                "dump_truck": [(0, 34, "idle")],
            },
        ),
        Stage("hidden for 150 s", _play(170, _hidden), {"excavator": [(0, 6, "idle"), (160, 170, "idle")]}),
    ]


@functools.cache
def _walkers() -> list[list[Cutout]]:
    walkers = passages(DATA / "tracking/TUD-Stadtmitte.mp4", ["person"])
    return [cuts for cuts in walkers if len(cuts) > 100][:3]


def _with_walker(
    image: np.ndarray, time_s: float, who: int, feet: tuple[float, float], height: int
) -> np.ndarray:
    cuts = _walkers()[who]
    cut = cuts[round(time_s * 25) % len(cuts)]
    half = height * cut.pixels.shape[1] / cut.pixels.shape[0] / 2
    cut.paste(image, (round(feet[0] - half), round(feet[1]) - height, round(feet[0] + half), round(feet[1])))
    return image


def safety_stages() -> list[Stage]:
    def walk(
        start_s: float, who: int, height: int, *waypoints: tuple[float, float, float]
    ) -> Callable[[], Iterator[Timed]]:
        """Over the clip from `start_s`, along (time, x, y) waypoints."""
        times, xs, ys = zip(*waypoints, strict=True)

        def draw(time_s: float) -> np.ndarray:
            feet = float(np.interp(time_s, times, xs)), float(np.interp(time_s, times, ys))
            return _with_walker(_at(start_s + time_s), time_s, who, feet, height)

        return _play(times[-1], draw)

    there_and_back = (0, 600, 350), (2, 600, 350), (8, 310, 330), (10, 310, 330), (16, 600, 350)
    by_height = zip((80, 60, 45), itertools.count(), (52, 27, 58), strict=False)
    return [
        *(
            Stage(
                f"up to the excavator {height} px tall",
                walk(start_s, who, height, *there_and_back),
                encounters=1,
            )
            for height, who, start_s in by_height
        ),
        Stage("across its front", walk(28, 1, 65, (0, 560, 345), (12, 20, 335)), encounters=1),
        Stage("standing beside it", walk(30, 2, 65, (0, 85, 310), (10, 85, 310)), encounters=1),
        Stage(
            "up to the reversing truck",
            walk(12, 0, 55, (0, 430, 350), (8, 480, 295), (9, 480, 295)),
            encounters=1,
        ),
        Stage("well clear", walk(52, 0, 55, (0, 620, 350), (10, 520, 350))),
        Stage("beside the parked excavator", walk(4, 1, 65, (0, 380, 355), (10, 250, 350))),
        Stage("in the cab", walk(34, 2, 45, (0, 175, 150), (10, 190, 145))),
    ]
