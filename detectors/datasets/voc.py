"""Pascal VOC data sets: an XML file for each picture, beside it or under `Annotations`."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from detectors.datasets.drafts import DraftDataset, DraftSample
from detectors.datasets.files import Files, fold, is_image, read_lines, split_mentioned, split_named
from detectors.datasets.problems import Problem
from detectors.datasets.voc_labels import read_annotation

# Folders that only say what kind of file they hold, and so differ between a picture and its labels.
_KIND_FOLDERS = {"annotations", "annotation", "labels", "xml", "xmls", "jpegimages", "images", "img", "imgs"}
_MASK_FOLDERS = {"segmentationclass", "segmentationobject"}


def read_voc(folder: Path, files: Files) -> DraftDataset | None:
    """The data set, or None if the folder holds no VOC labels."""
    annotations = {path: read for path in files.below(folder, ".xml") if (read := read_annotation(path))}
    if not annotations:
        return None
    images = [image for image in files.images_below(folder) if fold(image.parent.name) not in _MASK_FOLDERS]
    by_stem, by_place = defaultdict(list), defaultdict(list)
    for image in images:
        by_stem[fold(image.stem)].append(image)
        by_place[fold(image.stem), _place(image)].append(image)

    draft = DraftDataset("Pascal VOC", _listed_names(folder, files))
    samples: dict[Path, DraftSample] = {}
    for path, annotation in annotations.items():
        # The file's own name comes first, because <filename> goes stale when both files are renamed.
        written = PureWindowsPath(annotation.filename)
        stem = fold(path.stem if fold(path.stem) in by_stem else written.stem)
        candidates = by_place.get((stem, _place(path))) or by_stem.get(stem, [])
        if len(candidates) > 1:
            candidates = [
                image for image in candidates if fold(image.name) == fold(written.name)
            ] or candidates
        if not candidates:
            draft.problems.append(Problem(path, "its picture was not found; add it or remove this file"))
        elif len(candidates) > 1:
            draft.problems.append(Problem(path, f"fits both {candidates[0]} and {candidates[1]}; rename one"))
        elif (image := candidates[0]) in samples:
            draft.problems.append(
                Problem(path, f"{samples[image].label_file} also labels {image.name}; remove one")
            )
        else:
            samples[image] = DraftSample(
                "train",
                image,
                path,
                annotation.boxes,
                stated_size=annotation.size,
                problems=annotation.problems,
            )
    found = [samples.get(image) or _background(image, files) for image in images]
    names = {box.name for sample in found for box in sample.boxes}
    draft.class_names += sorted(names, key=lambda name: (fold(name), name))
    if lists := _split_lists(folder, files):
        _assign_by_lists(found, lists, folder, draft)
    else:
        labelled_folders = {image.parent for image in samples}
        draft.samples = [sample for sample in found if sample.image.parent in labelled_folders]
        for sample in draft.samples:
            sample.split = split_mentioned(sample.image.parent.relative_to(folder).parts) or "train"
    return draft


def _background(image: Path, files: Files) -> DraftSample:
    """LabelImg and CVAT save no file for a picture without objects."""
    sample = DraftSample("train", image, None)
    # LabelImg's format can be switched halfway through a folder.
    if other := files.find(image.parent, f"{image.stem}.txt"):
        message = "is a YOLO label among Pascal VOC labels; save all in one format, or name classes.txt"
        sample.problems.append(Problem(other, message))
    return sample


def _place(path: Path) -> tuple[str, ...]:
    return tuple(part for part in map(fold, path.parent.parts) if part not in _KIND_FOLDERS)


def _listed_names(folder: Path, files: Files) -> list[str]:
    """The classes in CVAT's `labelmap.txt`, whose lines are `name:colour:parts:actions`."""
    if (path := files.find(folder, "labelmap.txt")) is None:
        return []
    names = (line.rsplit(":", 3)[0].strip() for _, line in read_lines(path) if not line.startswith("#"))
    return [name for name in names if name != "background"]


def _split_lists(folder: Path, files: Files) -> list[tuple[str, Path]]:
    place = files.find(folder, "ImageSets", "Main") or files.find(folder, "ImageSets")
    paths = files.children(place, ".txt") if place else []
    lists = [(split, path) for path in paths if (split := split_named(path.stem))]
    if "train" not in dict(lists):
        lists += [("train", path) for path in paths if fold(path.stem) in ("trainval", "default")]
    return lists


def _assign_by_lists(
    samples: list[DraftSample], lists: list[tuple[str, Path]], folder: Path, draft: DraftDataset
) -> None:
    samples = sorted(samples, key=lambda sample: sample.label_file is not None)  # Labelled ones win a name.
    by_name = {fold(sample.image.stem): sample for sample in samples}
    by_name |= {"/".join([*_place(s.image.relative_to(folder)), fold(s.image.stem)]): s for s in samples}
    assigned: dict[Path, str] = {}
    for split, path in lists:
        for number, line in read_lines(path):
            name = fold(line).replace("\\", "/")
            sample = by_name.get(name) or (by_name.get(Path(name).stem) if is_image(Path(name)) else None)
            if sample is None:
                draft.problems.append(
                    Problem(path, f"no picture is called {line!r:.80}; add it or remove the line", number)
                )
            elif sample.image not in assigned:
                assigned[sample.image] = split
                draft.samples.append(replace(sample, split=split))
            elif assigned[sample.image] != split and fold(path.stem) != "trainval":
                draft.samples.append(replace(sample, split=split))
    if unlisted := [sample for sample in samples if sample.label_file and sample.image not in assigned]:
        message = f"pictures in no list are left out: {len(unlisted)}, such as {unlisted[0].image.name}"
        draft.problems.append(Problem(lists[0][1].parent, message, fatal=False))
