"""Tells a data set's format from its path, and hands it to that format's reader."""

from __future__ import annotations

from pathlib import Path

from detectors.datasets import coco, voc, yolo
from detectors.datasets.drafts import DraftDataset
from detectors.datasets.files import Files, fold, split_named
from detectors.datasets.problems import refuse

_EXPECTED = "a YOLO data.yaml or classes.txt, a COCO .json, or Pascal VOC .xml files"


def read_draft(path: Path) -> DraftDataset:
    files = Files()
    if path.is_dir():
        return _read_folder(path, files)
    if not path.exists():
        raise refuse(path, "no such file or folder; check the path")
    suffix = path.suffix.lower()
    if suffix in (".yaml", ".yml"):
        return yolo.read_described(path, files)
    if suffix == ".json":
        return coco.read_coco({path: coco.read_json(path)}, files)
    if yolo.is_name_list(path):
        folder = path.parent.parent if fold(path.parent.name) == "labels" else path.parent
        return yolo.read_listed(folder, [path], files)
    if suffix == ".data":
        return _read_folder(path.parent, files)
    if suffix in (".zip", ".tar", ".gz", ".tgz", ".7z", ".rar"):
        raise refuse(path, "is an archive; unpack it and name the folder")
    raise refuse(path, f"not a data set; name a folder that holds {_EXPECTED}")


def _read_folder(folder: Path, files: Files) -> DraftDataset:
    descriptions = [path for path in files.children(folder, ".yaml", ".yml") if yolo.is_description(path)]
    descriptions = [path for path in descriptions if fold(path.stem) == "data"] or descriptions
    if len(descriptions) > 1:
        raise refuse(
            folder, f"both {descriptions[0].name} and {descriptions[1].name} describe data; name one"
        )
    if descriptions:
        return yolo.read_described(descriptions[0], files)
    if documents := coco.find_label_files(folder, files):
        return coco.read_coco(documents, files)
    if inner := _wrapped_folder(folder, files):
        return _read_folder(inner, files)
    if nested := [path for path in files.below(folder, ".yaml", ".yml") if fold(path.stem) == "data"]:
        raise refuse(folder, f"the data set lies deeper; name its own folder, such as {nested[0].parent}")
    if draft := voc.read_voc(folder, files):
        return draft
    if name_lists := [path for path in files.below(folder, "") if yolo.is_name_list(path)]:
        return yolo.read_listed(folder, name_lists, files)
    if files.find(folder, "annotations.xml"):
        raise refuse(folder, "CVAT's own XML is not read; export the task as YOLO, COCO or Pascal VOC")
    if above := next(filter(None, (files.find(parent, "data.yaml") for parent in folder.parents[:2])), None):
        raise refuse(folder, f"is only a part of a data set; name {above}")
    raise refuse(folder, f"no labels with class names were found; the folder must hold {_EXPECTED}")


def _wrapped_folder(folder: Path, files: Files) -> Path | None:
    """The only thing in a folder, as after unpacking an archive, unless its name marks a split."""
    inner = files.folders(folder)
    wraps = len(inner) == 1 and not files.children(folder, "") and not split_named(inner[0].name)
    return inner[0] if wraps and not inner[0].is_symlink() else None
