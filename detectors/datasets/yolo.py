"""YOLO data sets: described by a `data.yaml`, or by a list of class names as in LabelImg and Darknet."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from detectors.datasets.drafts import DraftDataset, DraftSample, clean_name
from detectors.datasets.files import Files, fold, is_image, read_lines, split_mentioned, split_named
from detectors.datasets.problems import Problem, refuse
from detectors.datasets.yaml_file import MAX_MEGABYTES, read_yaml
from detectors.datasets.yolo_labels import read_label_file

MODEL_LABELLED_FILE = "model-labelled.json"
"""Marks labels that a model made. It is a file because CVAT takes any extra key in data.yaml for a split."""

# Roboflow writes these whether or not the export has the split.
_ROBOFLOW_SPLITS = ("../valid/images", "../test/images")
_NAME_LISTS = ("classes.txt", "labels.txt", "_darknet.labels")


def is_description(path: Path) -> bool:
    """Whether a YAML file describes a data set, rather than a model or a run."""
    keys = (line.lstrip("{\"'").lower() for _, line in read_lines(path))
    return fold(path.stem) == "data" or any(key.startswith("names") for key in keys)


def is_name_list(path: Path) -> bool:
    return fold(path.name) in _NAME_LISTS or path.suffix.lower() == ".names"


def read_described(path: Path, files: Files) -> DraftDataset:
    """Read the data set that a YAML file describes."""
    settings = _read_settings(path)
    draft = DraftDataset("YOLO", _class_names(settings, path))
    draft.model_labelled = (path.parent / MODEL_LABELLED_FILE).exists()
    root = files.locate(str(settings.get("path", ".")), [path.parent])
    bases = [root, path.parent] if root else [path.parent]
    images: list[tuple[str, Path]] = []
    for key, value in settings.items():
        if (split := "train" if key == "default" else split_named(key)) is None:
            continue
        for entry in map(str, value if isinstance(value, list) else [value]):
            # Roboflow's `../train/images` means the folder beside the file, even if one lies above it too.
            found = files.locate(entry.removeprefix("../"), bases) or files.locate(entry, bases)
            if found:
                images += [(split, image) for image in _images_in(found, bases, files)]
            elif entry not in _ROBOFLOW_SPLITS:
                raise refuse(
                    path, f"'{key}: {entry}' was not found in {bases[0]}; correct the path or remove it"
                )
    if not images and not any(map(split_named, settings)):
        images = _images_by_layout(path.parent, files)
    _add_samples(draft, images, files, keypoints="kpt_shape" in settings)
    return draft


def read_listed(folder: Path, name_lists: list[Path], files: Files) -> DraftDataset:
    """Read a folder of pictures and label files, with class names one a line."""
    names = _read_names(name_lists[0])
    for other in name_lists[1:]:
        # LabelImg extends its list as classes are added, so one list may be the start of another.
        shorter, names = sorted([names, _read_names(other)], key=len)
        if names[: len(shorter)] != shorter:
            raise refuse(other, f"lists other classes than {name_lists[0]}; keep the list that is right")
    draft = DraftDataset("YOLO", names)
    _add_samples(draft, _images_by_layout(folder, files), files)
    return draft


def _read_names(path: Path) -> list[str]:
    names = [clean_name(line) for _, line in read_lines(path, MAX_MEGABYTES)]
    if not names:
        raise refuse(path, "is empty; list the class names, one a line")
    return names


def _read_settings(path: Path) -> dict[str, Any]:
    settings = read_yaml(path, yaml.BaseLoader)  # Every value stays text, so a class may be `no` or `007`.
    if not isinstance(settings, dict):
        raise refuse(path, "expected the keys 'train', 'val' and 'names', each followed by a colon")
    return {fold(key): value for key, value in settings.items() if value not in ("", "null", "~", "None")}


def _class_names(settings: dict[str, Any], path: Path) -> list[str]:
    names = settings.get("names")
    if isinstance(names, dict):
        numbered = {int(key): name for key, name in names.items() if key.isdecimal()}
        if sorted(numbered) != list(range(len(names))):
            raise refuse(path, f"'names' must be numbered from 0 to {len(names) - 1}, without gaps")
        names = [numbered[index] for index in range(len(names))]
    if not (names and isinstance(names, list) and all(isinstance(n, str) and n.strip() for n in names)):
        raise refuse(path, "'names' must list the class names, like names: [car, truck]")
    if settings.get("nc", str(len(names))) != str(len(names)):
        raise refuse(
            path, f"'nc' is {settings['nc']!s:.20}, but 'names' lists {len(names)} classes; correct one"
        )
    return list(map(clean_name, names))


def _images_in(source: Path, bases: list[Path], files: Files) -> Iterator[Path]:
    """The pictures in a folder, or in a text file that lists them. The check reports any that are missing."""
    if source.is_dir():
        yield from files.images_below(source)
    elif is_image(source):
        yield source
    else:
        for _, line in read_lines(source):
            if not line.startswith("#"):
                yield files.locate(line.strip('"'), [source.parent, *bases]) or source.parent / line


def _images_by_layout(folder: Path, files: Files) -> list[tuple[str, Path]]:
    """Each picture's split, from lists such as `train.txt` or else from the folders that it is in."""
    pictured = {image.stem for image in files.children(folder, "") if is_image(image)}
    lists = [
        (split_named(path.stem), path) for path in files.children(folder, ".txt") if path.stem not in pictured
    ]
    listed = [(split, image) for split, path in lists if split for image in _images_in(path, [], files)]
    return listed or [
        (split_mentioned(image.parent.relative_to(folder).parts) or "train", image)
        for image in files.images_below(folder)
    ]


def _add_samples(
    draft: DraftDataset, images: list[tuple[str, Path]], files: Files, *, keypoints: bool = False
) -> None:
    label_folders = {
        folder: _label_folders(folder, files) for folder in {image.parent for _, image in images}
    }
    owners: dict[Path, Path] = {}
    for split, image in images:
        candidates = (files.find(folder, f"{image.stem}.txt") for folder in label_folders[image.parent])
        label = next(filter(None, candidates), None)
        sample = DraftSample(split, image, label, normalised=True)
        if label:
            sample.boxes, sample.problems = read_label_file(label, draft.class_names, keypoints=keypoints)
            if (owner := owners.setdefault(label, image)) != image:
                sample.problems.append(Problem(label, f"fits both {owner.name} and {image.name}; rename one"))
        draft.samples.append(sample)
    pictured = defaultdict(list)
    for image_folder, folders in label_folders.items():
        for folder in folders:
            pictured[folder].append(image_folder)
    for folder in sorted({label.parent for label in owners} - set(label_folders)):
        stems = {fold(path.stem) for images in pictured[folder] for path in files.children(images, "")}
        draft.problems += [
            Problem(label, "has no picture, and is left out", fatal=False)
            for label in files.children(folder, ".txt")
            if fold(label.stem) not in stems and not is_name_list(label)
        ]


def _label_folders(image_folder: Path, files: Files) -> list[Path]:
    """Where labels may be: the same path with `labels` for its last `images`, or with the pictures."""
    parts = image_folder.absolute().parts
    mirrored = [
        files.find(Path(*parts[:index]), "labels", *parts[index + 1 :])
        for index, part in reversed(list(enumerate(parts)))
        if fold(part) in ("images", "jpegimages")
    ]
    return list(filter(None, [*mirrored[:1], image_folder, files.find(image_folder, "labels")]))
