"""Survey the footage, pick frames, label them, and write the data set."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from detectors.evaluation.class_matching import parse_pairs, require_class
from detectors.runtimes.base import NetworkDetector
from pipeline.errors import SourceError, UsageError
from pipeline.labelling.footage import Footage
from pipeline.labelling.picking import pick_frames
from pipeline.labelling.survey import Candidate, Survey
from pipeline.labelling.teacher import Teacher
from pipeline.labelling.writer import DatasetWriter
from trackers.evidence import WEAK

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    pictures: Counter[str]
    """By split."""
    boxes: dict[str, int]
    """By class, in the data set's order."""
    changes: Counter[str]
    failed: list[Footage]


def label_footage(
    sources: Sequence[Footage],
    folder: Path,
    detector: NetworkDetector,
    *,
    model_name: str,
    frames: int,
    classes: Sequence[str] = (),
    pairs: Sequence[str] = (),
    confidence: float | None = None,
) -> Outcome:
    """Write a data set into the empty `folder`. A source that cannot be read is reported and passed over.

    `pairs` rename the model's classes, and `classes` choose among the new names.
    """
    renamed = parse_pairs(pairs, detector.class_names)
    names = [renamed.get(index, name) for index, name in enumerate(detector.class_names)]
    wanted = [index for name in classes for index in require_class(name, names, "model")]
    confidence = confidence or detector.info.confidence
    detector.min_score = WEAK * confidence
    teacher = Teacher(detector, confidence, wanted or [i for i, name in enumerate(names) if name != "N/A"])
    writer = DatasetWriter(folder)

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        survey, failed = _survey(sources, progress)
        splits = pick_frames(survey, frames)
        if not splits:
            raise UsageError(
                "No frame can be labelled: the footage is unreadable or blank. Give other footage."
            )
        by_footage: defaultdict[Footage, dict[float, Candidate]] = defaultdict(dict)
        for candidate in splits:
            by_footage[candidate.footage][candidate.time_s] = candidate
        task = progress.add_task("Labelling", total=len(splits))
        for footage, picked in by_footage.items():
            try:
                for seen in teacher.label(footage.moments(), list(picked)):
                    assert seen.boxes.class_id is not None
                    candidate = picked[seen.moment.time_s]
                    labels = [names[class_id] for class_id in seen.boxes.class_id]
                    writer.add(candidate, splits[candidate], seen.image, seen.boxes.xyxy, labels)
                    progress.advance(task)
            except SourceError as error:  # A recorder may delete old files between the two passes.
                log.error("%s: %s", footage.path, error)
                failed.append(footage)

    counts = writer.box_counts()
    if not counts:
        raise UsageError(
            f"{model_name} found no {' or '.join(classes) or 'object'} in {len(splits)} frames. "
            "Try a lower --confidence or another --model."
        )
    class_names = list(dict.fromkeys(names[index] for index in wanted)) or [
        name for name, _ in counts.most_common()
    ]
    writer.finish(class_names, {"model": model_name, "confidence": confidence, "tracking": teacher.changes})
    pictures = Counter(entry.split for entry in writer.entries)
    return Outcome(pictures, {name: counts[name] for name in class_names}, teacher.changes, failed)


def _survey(sources: Sequence[Footage], progress: Progress) -> tuple[Survey, list[Footage]]:
    survey, failed = Survey(), []
    for footage in progress.track(sources, description="Reading files"):
        try:
            survey.add(footage, footage.moments())
        except SourceError as error:
            log.error("%s: %s", footage.path, str(error).removeprefix(f"{footage.path}: "))
            failed.append(footage)
        if footage.damage:
            log.warning("%s: %s", footage.path, footage.damage)
    return survey, failed
