"""What helps detection in fog: counts on the counted clips with synthetic fog, and AP on real fog."""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np

import scenewatch
from benchmarks.data import DATA, VEHICLES, WEIGHTS, WORK, counted_clips, require_data
from benchmarks.staging import FOGS, Timed, noisy, pictures, staged, watched
from detectors.datasets import load_dataset
from detectors.evaluation.class_matching import UNMATCHED
from detectors.evaluation.predictions import predict
from detectors.evaluation.scoring import score
from detectors.images import read_image
from detectors.loading import load_detector
from pipeline.measure.haze import dehazed

Restore = Callable[[np.ndarray], np.ndarray]


def equalised(image: np.ndarray) -> np.ndarray:
    luma, *chroma = cv2.split(cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb))
    return cv2.cvtColor(cv2.merge([cv2.createCLAHE(4, (8, 8)).apply(luma), *chroma]), cv2.COLOR_YCrCb2BGR)


AIDS: dict[str, tuple[Restore, float | None]] = {
    "unaided": (np.asarray, None),
    "dehazed": (dehazed, None),
    "clahe": (equalised, None),
    "threshold": (np.asarray, 0.15),
    "both": (dehazed, 0.15),
}
"""What each does to a foggy picture, and the confidence that it uses in place of the model's."""


def _foggy(clip: Path, kind: str, left: float) -> Iterator[Timed]:
    return noisy(((time_s, FOGS[kind](image, left)) for time_s, image in pictures(clip)), 1.5)


def report_counts(kind: str, left: float, aid: str) -> None:
    restore, confidence = AIDS[aid]
    errors, total = [], 0
    for name, truth in counted_clips().items():
        clip = DATA / "video" / name
        if left < 1:
            clip = staged(WORK / f"{clip.stem}-{kind}-{left:g}.mp4", partial(_foggy, clip, kind, left))
        with tempfile.TemporaryDirectory() as out, patch("pipeline.analysis.asking.dehazed", restore):
            run = scenewatch.run(
                clip, model=str(WEIGHTS), classes=VEHICLES, lines={"gate": truth["line"]},
                confidence=confidence, out=out, video=False,
            )  # fmt: skip
            counts = run.wait()["sources"][0]["counts"]["gate"]
        errors += [sum(counts[way].values()) - truth[way] for way in ("down", "up")]
        total += truth["down"] + truth["up"]
    print(
        f"{kind} fog leaving {left:g}, {aid}: {sum(map(abs, errors))} wrong of {total} {errors}", flush=True
    )


def report_real_fog() -> None:
    """No picture of this set was trained on, so both of its splits are scored."""
    folder = DATA / "datasets/fog_dawn"
    dataset, detector = load_dataset(folder), load_detector(str(WEIGHTS), min_score=0.01)
    samples, names = (
        dataset.train + dataset.val,
        list(dataset.class_names),
    )
    targets = np.array([names.index(name) if name in names else UNMATCHED for name in detector.class_names])
    foggy = {
        event.source for event in watched(folder / "images") if event.data["band"] not in ("clear", "unknown")
    }
    for aid in ("unaided", "dehazed", "clahe"):

        def restored(path: Path, restore: Restore = AIDS[aid][0]) -> np.ndarray:
            return restore(read_image(path)) if path.stem in foggy else read_image(path)

        with patch("detectors.evaluation.predictions.read_image", restored):
            scores = score(samples, list(predict(detector, samples, targets, 100)), names)
        print(
            f"fog_dawn, {aid}: AP50 {scores.ap50:.3f}, of cars {scores.classes['car'].ap50:.3f}", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--fogs", default="ground:1,ground:0.2,ground:0.09,ground:0.03,sloping:0.03,even:0.15"
    )
    parser.add_argument("--aids", default=",".join(AIDS))
    parser.add_argument("--no-real-fog", action="store_true")
    arguments = parser.parse_args()
    require_data()
    if not arguments.no_real_fog:
        report_real_fog()
    for kind, left in (fog.split(":") for fog in arguments.fogs.split(",") if fog):
        for aid in arguments.aids.split(","):
            report_counts(kind, float(left), aid)


if __name__ == "__main__":
    main()
