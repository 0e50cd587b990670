"""`scenewatch eval`: score a model, or a file of its results, against labelled pictures."""

import json
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from detectors.errors import DetectorError
from pipeline.cli.model_options import ClassPairs, Data, Device, InputSize, NewFolder, Runtime, SkipBad


class Split(StrEnum):
    train = "train"
    val = "val"
    test = "test"


def evaluate(
    model: Annotated[str, typer.Argument(help="A model's name or path, or a COCO results .json file.")],
    data: Data,
    json_file: Annotated[
        Path | None, typer.Option("--json", help="Also write the scores to this file.")
    ] = None,
    out: NewFolder = None,
    split: Annotated[
        Split | None, typer.Option(case_sensitive=False, show_default="val, else test, else train")
    ] = None,
    pairs: ClassPairs = None,
    threshold: Annotated[
        float | None,
        typer.Option(
            min=0, max=1, help="The score for precision, recall and confusion.", show_default="suggested"
        ),
    ] = None,
    size: InputSize = None,
    nms_iou: Annotated[float | None, typer.Option(min=0, max=1, help="The NMS threshold.")] = None,
    max_detections: Annotated[
        int, typer.Option(min=11, max=1000, help="The most scored per picture and class.")
    ] = 100,
    count_difficult: Annotated[
        bool, typer.Option("--count-difficult", help="Score VOC's difficult objects too.")
    ] = False,
    skip_bad: SkipBad = False,
    runtime: Runtime = "auto",
    device: Device = "auto",
    precision: Annotated[str, typer.Option(help="auto, f32, bf16, f16 or int8.")] = "auto",
) -> None:
    """Score a model on labelled pictures: COCO AP, plots and a suggested threshold."""
    import numpy as np
    from rich.console import Console
    from rich.progress import track

    from detectors.datasets import load_dataset
    from detectors.evaluation.class_matching import match_classes
    from detectors.evaluation.plots import save_plots
    from detectors.evaluation.predictions import (
        LOWEST_SCORE,
        has_many_shapes,
        input_shape,
        predict,
        read_results,
    )
    from detectors.evaluation.report import build_report
    from detectors.evaluation.table import print_report
    from detectors.loading import load_detector
    from detectors.output_folder import new_folder, unused_folder

    if json_file:
        _check_replaceable(json_file)
    from_results = model.lower().endswith(".json")
    if from_results and pairs:
        raise DetectorError("--map is for models. A results file is matched to the labels by category id.")
    splits = [split.value] if split else ["val", "test", "train"]
    dataset = load_dataset(
        data, splits, first_split_only=True, skip_bad=skip_bad, open_images=not from_results
    )
    split_name, samples = next((name, getattr(dataset, name)) for name in splits if getattr(dataset, name))
    if count_difficult:
        samples = [replace(sample, ignored=sample.crowd) for sample in samples]

    out = out or unused_folder("eval")
    with new_folder(out) as folder:
        if from_results:
            targets = np.arange(len(dataset.class_names))
            detections, runtime_used = read_results(Path(model), dataset, samples), None
        else:
            detector = load_detector(model, runtime, device, LOWEST_SCORE, nms_iou, precision, size)
            detector.varied_shapes = has_many_shapes(detector.info, samples)
            converts_each = detector.runtime.startswith("openvino") and not detector.info.resizable
            if detector.varied_shapes and converts_each and runtime == precision == "auto":
                detector = load_detector(model, "torch", device, LOWEST_SCORE, nms_iou, precision, size)
            # A runtime prepares each shape anew, and keeps only a few.
            samples = sorted(samples, key=lambda sample: input_shape(detector.info, sample))
            targets = match_classes(detector.class_names, dataset.class_names, pairs or [])
            found = predict(detector, samples, targets, most=3 * max_detections)
            console = Console(stderr=True)
            hidden = not console.is_terminal
            detections = list(
                track(found, "Detecting", len(samples), console=console, transient=True, disable=hidden)
            )
            runtime_used = detector.runtime
        report = build_report(
            samples, detections, dataset.class_names, targets.tolist(), threshold, max_detections
        )
        setting = {"model": model, "runtime": runtime_used, "data": str(data), "split": split_name}
        text = json.dumps(setting | report.as_json(), indent=2) + "\n"
        (folder / "scores.json").write_text(text, encoding="utf-8")
        save_plots(report, folder)
    if json_file:
        _write_scores(json_file, text)

    print(f"{model} on {len(samples)} pictures of {data} ({dataset.format}, {split_name})")
    print_report(report)
    if split_name == "train" and not (split or from_results):
        print("The data has no val or test split. If the model was trained on it, these scores flatter it.")
    if dataset.model_labelled:
        print(
            "The data is model-labelled: until it is corrected, these scores show agreement with that model."
        )
    most = max(np.bincount(sample.class_ids[~sample.ignored], minlength=1).max() for sample in samples)
    if most > max_detections:
        print(f"A picture has {most} objects of one class. Raise --max-detections, or AP cannot reach 1.")
    print(f"Scores and plots are in {out}")


def _check_replaceable(path: Path) -> None:
    """Earlier scores may be replaced, since their own output folder keeps a copy. Nothing else may."""
    try:
        if not (path.is_dir() or (path.is_file() and path.stat().st_size)):
            return
        is_that_copy = path.name == "scores.json" and path.with_name("precision_recall.png").exists()
        if not is_that_copy and "suggested_threshold" in json.loads(path.read_bytes()):
            return
    except (OSError, ValueError, TypeError):
        pass
    raise DetectorError(f"{path} already exists, and would be overwritten. Give --json another file.")


def _write_scores(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise DetectorError(f"Cannot write {path}: {error.strerror}. Give --json a writable file.") from error
