"""Camera faults staged on real road clips, and false alarms on all the real footage."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from benchmarks.data import DATA, WORK, require_data
from benchmarks.staging import Timed, noisy, pictures, road_clips, staged, watched

_RATE = 8
_STARTS_S, _LASTS_S, _STILL_LASTS_S, _AFTER_S = 6, 6, 13, 5


def _covered(image: np.ndarray, share: float, level: int) -> np.ndarray:
    image = image.copy()
    image[:, : round(image.shape[1] * share)] = level
    return image


def _turned(image: np.ndarray, shift: float = 0, degrees: float = 0, zoom: float = 1) -> np.ndarray:
    height, width = image.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, zoom)
    matrix[0, 2] += shift * width
    return cv2.warpAffine(image, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)


def _blurred(image: np.ndarray, share: float) -> np.ndarray:
    side = round(image.shape[1] * share * 2.45) | 1
    return cv2.blur(cv2.blur(image, (side, side)), (side, side))


FAULTS: dict[str, tuple[str | None, Callable[[np.ndarray], np.ndarray] | None]] = {
    "frozen": ("frozen", None),
    "frozen, coarse encoder": ("frozen", None),
    "frozen, noise added": ("frozen", None),
    "still scene, sensor noise": (None, None),
    "light cut to 5%": ("dark", partial(cv2.convertScaleAbs, alpha=0.05)),
    "light cut to 60%": (None, partial(cv2.convertScaleAbs, alpha=0.6)),
    "all covered": ("blocked", partial(_covered, share=1, level=110)),
    "70% covered": ("blocked", partial(_covered, share=0.7, level=60)),
    "blur of 0.6% of the width": ("blurred", partial(_blurred, share=0.006)),
    "blur of 1.5% of the width": ("blurred", partial(_blurred, share=0.015)),
    "turned by 8% of the width": ("moved", partial(_turned, shift=0.08)),
    "rolled and zoomed": ("moved", partial(_turned, degrees=12, zoom=1.3)),
    "swayed by 1.5% of the width": (None, partial(_turned, shift=0.015)),
}
"""The state that each should cause, and what it does to a picture. None holds the picture still."""


def _frames(footage: list[np.ndarray], fault: str) -> Iterator[Timed]:
    state, alter = FAULTS[fault]
    loop = footage + footage[-2:0:-1]
    start, end = _STARTS_S * _RATE, (_STARTS_S + (_LASTS_S if alter else _STILL_LASTS_S)) * _RATE
    for index in range(end + _AFTER_S * _RATE):
        image = loop[index % len(loop)]
        if alter is None and (state is None or start <= index < end):
            image = loop[start % len(loop)]
        elif alter and start <= index < end:
            image = alter(image)
        yield index / _RATE, image


def _staged(clip: Path, footage: list[np.ndarray], fault: str) -> Path:
    def make() -> Iterator[Timed]:
        return noisy(_frames(footage, fault), 2) if "noise" in fault else _frames(footage, fault)

    target = WORK / f"{clip.stem}-{''.join(filter(str.isalnum, fault))}.mp4"
    return staged(target, make, *((33, 12) if "coarse" in fault else (23, 250)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", default="", help="only those whose name holds this")
    wanted = parser.parse_args().clips
    require_data()
    delays: dict[str, list[float]] = {fault: [] for fault in FAULTS}
    clips = [clip for clip in road_clips() if wanted in clip.name]
    for clip in clips:
        footage = [image for _, image in islice(pictures(clip, _RATE + 1, 640), 12 * _RATE)]
        for fault, (state, _) in FAULTS.items():
            events = watched(_staged(clip, footage, fault))
            told = [(event.data["state"], event.media_s or 0) for event in events if event.type == "camera"]
            if [name for name, _ in told] == ([state, "online"] if state else []):
                delays[fault].append(told[0][1] - _STARTS_S if told else 0)
            else:
                print(f"  wrong: {clip.stem}, {fault}: {told}", flush=True)
    for fault, right in delays.items():
        print(
            f"{fault:30} {len(right)} of {len(clips)} right; dated at most {max(right, default=0):.1f} s late"
        )
    for clip in sorted(
        clip for name in ("video", "tracking") for clip in DATA.glob(f"{name}/*.mp4") if wanted in clip.name
    ):
        events = watched(clip)
        told = [(event.data.get("state") or event.data["band"], event.media_s or 0) for event in events]
        print(f"{clip.stem:32} {told}", flush=True)


if __name__ == "__main__":
    main()
