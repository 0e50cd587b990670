"""`scenewatch label`: turn footage into a model-labelled data set."""

import logging
import shlex
from typing import Annotated

import typer

from detectors.errors import ModelUnavailableError
from pipeline.cli.model_options import ClassPairs, Device, InputSize, NewFolder, Runtime
from pipeline.errors import UsageError

log = logging.getLogger(__name__)

DEFAULT_TEACHER = "yolo11x"
_FEW_BOXES = 20


def label(
    sources: Annotated[
        list[str], typer.Argument(metavar="SOURCE...", help="Videos, images, folders or globs.")
    ],
    out: NewFolder = None,
    model: Annotated[
        str | None,
        typer.Option(help="The model that labels: the stronger the better.", show_default=DEFAULT_TEACHER),
    ] = None,
    classes: Annotated[
        str, typer.Option(metavar="car,truck", help="The classes to label.", show_default="all found")
    ] = "",
    pairs: ClassPairs = None,
    frames: Annotated[int, typer.Option(min=1, max=5000, help="The most frames to pick.")] = 200,
    confidence: Annotated[
        float | None,
        typer.Option(
            min=0.01, max=0.99, help="The score that an object must reach.", show_default="by model"
        ),
    ] = None,
    size: InputSize = None,
    runtime: Runtime = "auto",
    device: Device = "auto",
) -> None:
    """Pick varied frames from footage, label them with a strong model, and write a YOLO data set."""
    from detectors.loading import load_detector
    from detectors.output_folder import new_folder, unused_folder
    from pipeline.analysis.models import FALLBACK_MODEL
    from pipeline.labelling.footage import find_footage
    from pipeline.labelling.job import label_footage

    if confidence is not None and not 0 < confidence < 1:  # NaN passes typer's range.
        raise UsageError("--confidence must be a number between 0 and 1.")
    out = out or unused_folder("dataset")
    footage = find_footage(sources, out)
    wanted = [name for name in classes.split(",") if name.strip()]
    with new_folder(out) as folder:
        try:
            detector = load_detector(model or DEFAULT_TEACHER, runtime, device, size=size)
            model = model or DEFAULT_TEACHER
        except ModelUnavailableError:
            if model:
                raise
            log.warning("%s cannot be downloaded, so %s labels instead.", DEFAULT_TEACHER, FALLBACK_MODEL)
            detector, model = load_detector(FALLBACK_MODEL, runtime, device, size=size), FALLBACK_MODEL
        outcome = label_footage(
            footage,
            folder,
            detector,
            model_name=model,
            frames=frames,
            classes=wanted,
            pairs=pairs or [],
            confidence=confidence,
        )

    pictures, changes = outcome.pictures, outcome.changes
    print(f"{out}: {pictures['train']} train and {pictures['val']} val pictures, model-labelled by {model}")
    print("Boxes:", ", ".join(f"{name} {count}" for name, count in outcome.boxes.items()))
    print("Tracking added {added} boxes, removed {removed} and renamed {renamed}.".format(**changes))
    if pictures.total() < frames:
        print(f"Only {pictures.total()} frames differ enough to use. More footage makes a better model.")
    if rare := [name for name, count in outcome.boxes.items() if count < _FEW_BOXES]:
        print(f"Too few boxes to learn from: {', '.join(rare)}.")
    print(f"Look at {out / 'preview.jpg'}, correct the labels if need be, then:")
    print(
        f"  scenewatch train yolov7-tiny-simam --data {shlex.quote(str(out))} --out {unused_folder('model')}"
    )
    if outcome.failed:
        raise typer.Exit(1)
