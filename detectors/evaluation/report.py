"""Everything that an evaluation found, as data."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import supervision as sv

from detectors.datasets.samples import Sample
from detectors.errors import DetectorError
from detectors.evaluation.operating_point import OperatingPoint, Outcomes, confusion_matrix
from detectors.evaluation.scoring import Scores, score

_USUAL_THRESHOLD = 0.25


@dataclass(frozen=True)
class Report:
    images: int
    scores: Scores
    class_names: tuple[str, ...]
    unscored: list[str]
    """Classes that have true boxes, but that the model does not know."""
    suggested: OperatingPoint | None
    class_thresholds: dict[str, float | None]
    overall: OperatingPoint
    """At the threshold asked for, or else the suggested one. So are `per_class` and `confusion`."""
    per_class: dict[str, OperatingPoint]
    confusion: np.ndarray

    def as_json(self) -> dict[str, Any]:
        scores = self.scores
        names = [*self.class_names, None]
        return {
            "ap50": scores.ap50,
            "ap": scores.ap,
            "ap75": scores.ap75,
            "images": self.images,
            "sizes": scores.sizes,
            "average_recall": scores.recall,
            "suggested_threshold": self.suggested and self.suggested.threshold,
            "threshold": self.overall.threshold,
            "precision": self.overall.precision,
            "recall": self.overall.recall,
            "classes": {
                name: {
                    "ap50": own.ap50,
                    "ap": own.ap,
                    "ap75": own.ap75,
                    "boxes": own.boxes,
                    "precision": self.per_class[name].precision,
                    "recall": self.per_class[name].recall,
                    "suggested_threshold": self.class_thresholds[name],
                }
                for name, own in scores.classes.items()
            },
            "unscored_classes": self.unscored,
            "confusion": [
                {"true": names[row], "detected": names[column], "count": int(self.confusion[row, column])}
                for row, column in np.argwhere(self.confusion)
            ],
        }


def build_report(
    samples: Sequence[Sample],
    detections: Sequence[sv.Detections],
    class_names: Sequence[str],
    known_ids: Collection[int],
    threshold: float | None = None,
    max_detections: int = 100,
) -> Report:
    """Score the classes in `known_ids`, which are those that the model could have found."""
    labelled = {class_id for sample in samples for class_id in sample.class_ids[~sample.ignored].tolist()}
    unscored = [class_names[class_id] for class_id in sorted(labelled - set(known_ids))]
    if len(unscored) == len(labelled):
        raise DetectorError(
            "No class that the model knows has a box to find in these pictures. "
            "Choose another --split, or pair classes with --map MODEL_CLASS=DATA_CLASS."
        )
    known = np.isin(np.arange(len(class_names)), list(known_ids))
    samples = [replace(sample, ignored=sample.ignored | ~known[sample.class_ids]) for sample in samples]
    scores = score(samples, detections, class_names, max_detections)
    outcomes = Outcomes(samples, detections)
    suggested = outcomes.best()
    if threshold is None:
        threshold = suggested.threshold if suggested else _USUAL_THRESHOLD
    ids = {name: index for index, name in enumerate(class_names) if name in scores.classes}
    return Report(
        images=len(samples),
        scores=scores,
        class_names=tuple(class_names),
        unscored=unscored,
        suggested=suggested,
        class_thresholds={
            name: best.threshold if (best := outcomes.best(index)) else None for name, index in ids.items()
        },
        overall=outcomes.at(threshold),
        per_class={name: outcomes.at(threshold, index) for name, index in ids.items()},
        confusion=confusion_matrix(samples, detections, len(class_names), threshold),
    )
