"""COCO data sets: a JSON file for each split."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, TypeVar

from detectors.datasets.drafts import (
    Corners,
    DraftBox,
    DraftDataset,
    DraftSample,
    clean_name,
    parse_numbers,
    polygon_corners,
)
from detectors.datasets.files import Files, fold, read_text, split_mentioned, split_named
from detectors.datasets.problems import Problem, refuse

Record = dict[str, Any]
Value = TypeVar("Value")


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path), object_hook=_without_outlines)
    except json.JSONDecodeError as error:
        raise refuse(
            path, f"not valid JSON ({error.msg}, column {error.colno}); export it again", error.lineno
        ) from None
    except MemoryError:
        raise refuse(path, "does not fit in this machine's memory; split it") from None
    except (RecursionError, ValueError):
        raise refuse(path, "not usable JSON; export it again") from None


def _without_outlines(record: Record) -> Record:
    """Outlines and key points are most of a large file, and would take ten times that in memory."""
    if record.get("bbox"):
        record.pop("segmentation", None)
        record.pop("keypoints", None)
    return record


def identifier(value: object) -> int | str:
    """An id in the form in which 7, 7.0 and "7" are the same."""
    text = str(value).strip().removesuffix(".0")
    return int(text) if text.isdecimal() and len(text) < 40 else text


def bbox_corners(bbox: object) -> Corners:
    if not isinstance(bbox, list) or len(bbox) != 4:
        raise ValueError("'bbox' must be [x, y, width, height]")
    x, y, width, height = parse_numbers(bbox)
    return x, y, x + width, y + height


def find_label_files(folder: Path, files: Files) -> dict[Path, Record]:
    """The COCO files in the places where tools put them, with their content."""
    places = [p for p in files.folders(folder) if fold(p.name) == "annotations" or split_named(p.name)]
    paths = [path for place in [folder, *places] for path in files.children(place, ".json")]
    # COCO itself ships captions and key points of the same pictures beside its boxes.
    paths = [path for path in paths if fold(path.name).startswith("instances_")] or paths
    documents = ((path, read_json(path)) for path in paths)
    return {path: doc for path, doc in documents if isinstance(doc, dict) and "images" in doc}


def read_coco(documents: dict[Path, Any], files: Files) -> DraftDataset:
    draft = DraftDataset("COCO", [])
    splits = {path: split_mentioned([path.stem]) or split_named(path.parent.name) for path in documents}
    for path, document in documents.items():
        if splits[path] or "train" not in splits.values():
            _read_file(path, document, splits[path] or "train", files, draft)
        else:
            draft.problems.append(Problem(path, "its name mentions no split, so it is left out", fatal=False))
    return draft


def _read_file(path: Path, document: Any, split: str, files: Files, draft: DraftDataset) -> None:
    images = _records(document, "images", ("id", "file_name"), path)
    annotations = _records(document, "annotations", (), path)
    categories = _categories(_records(document, "categories", ("id", "name"), path), annotations, path)
    draft.class_names += categories.values()
    draft.coco_categories |= categories

    folders = _image_folders(path, split, files)
    samples: dict[int | str, DraftSample] = {}
    for record in images:
        name, key = str(record["file_name"]), identifier(record["id"])
        image = files.locate(name, folders) or files.locate(
            name.replace("\\", "/").rpartition("/")[2] or name, folders
        )
        sample = DraftSample(split, image or folders[0] / name, path, coco_id=key)
        try:
            width, height = parse_numbers([record.get("width") or 0, record.get("height") or 0])
            sample.stated_size = (width, height)
        except ValueError as error:
            sample.problems.append(Problem(path, str(error), f"image {key}"))
        if samples.setdefault(key, sample) is not sample:
            draft.problems.append(Problem(path, f"two images have the id {key}; give each its own"))
    # COCO's own tools go by id, and the order decides between detections of equal score.
    draft.samples += _in_id_order(samples).values()

    for position, record in enumerate(annotations, 1):
        place = f"annotation {record['id']}" if "id" in record else f"annotation number {position}"
        owner = samples.get(identifier(record.get("image_id")))
        try:
            if owner is None:
                raise ValueError(
                    f"image_id {record.get('image_id')} is not in 'images'; add it or remove the box"
                )
            owner.boxes.append(_parse_box(record, categories, place))
        except ValueError as error:
            (owner or draft).problems.append(Problem(path, str(error), place))


def _records(document: Any, key: str, required: tuple[str, ...], path: Path) -> list[Record]:
    if not isinstance(document, dict):
        raise refuse(path, "not COCO labels, which hold 'images', 'annotations' and 'categories'")
    # COCO's test splits list pictures only.
    records = document.get(key, [] if key == "annotations" else None)
    if not isinstance(records, list):
        raise refuse(path, f"has no list of '{key}'; export it again as COCO")
    for position, record in enumerate(records, 1):
        if not isinstance(record, dict) or any(record.get(name) in (None, "") for name in required):
            needs = " and ".join(map(repr, required)) or "the form {...}"
            raise refuse(path, f"entry {position} of '{key}' needs {needs}")
    return records


def _categories(records: list[Record], annotations: list[Record], path: Path) -> dict[int | str, str]:
    """Names by id, in order of id, without the empty parent category that Roboflow adds."""
    used = {identifier(record.get("category_id")) for record in annotations}
    parents = {str(r.get("supercategory")) for r in records}
    names: dict[int | str, str] = {}
    for record in records:
        key, name = identifier(record["id"]), clean_name(str(record["name"]))
        if key not in used and name in parents and record.get("supercategory") != name:
            continue
        if names.setdefault(key, name) != name:
            raise refuse(path, f"category id {key} is both {names[key]!r} and {name!r}; give each its own")
    return _in_id_order(names)


def _in_id_order(by_id: dict[int | str, Value]) -> dict[int | str, Value]:
    return {key: by_id[key] for key in sorted(by_id, key=lambda key: (isinstance(key, str), key))}


def _image_folders(path: Path, split: str, files: Files) -> list[Path]:
    """The folders that `file_name` may start from, those of this split first."""
    roots = [path.parent]
    if fold(path.parent.name) == "annotations" or split_named(path.parent.name):
        roots.append(path.parent.parent)
    general = [
        f for root in roots for name in ("images", "JPEGImages", "data") if (f := files.find(root, name))
    ]
    subset = fold(path.stem.partition("_")[2])  # CVAT pairs instances_SUBSET.json with images/SUBSET.
    children = [child for folder in [*general, *roots] for child in files.folders(folder)]
    own = [child for child in children if fold(child.name) == subset]
    own += [child for child in children if split_mentioned([child.name]) == split]
    nested = [folder for child in own if (folder := files.find(child, "images"))]
    beside = [path.parent] if split_named(path.parent.name) else []
    return list(dict.fromkeys([*beside, *own, *nested, *general, *roots]))


def _parse_box(record: Record, categories: dict[int | str, str], place: str) -> DraftBox:
    name = categories.get(identifier(record.get("category_id")))
    if name is None:
        raise ValueError(
            f"category_id {record.get('category_id')} is not in 'categories'; correct it or add it"
        )
    outline = record.get("segmentation")
    if not record.get("bbox") and outline and isinstance(outline, list):
        parts = outline if all(isinstance(part, list) for part in outline) else [outline]
        corners = polygon_corners(parse_numbers(value for part in parts for value in part))
    else:
        corners = bbox_corners(record.get("bbox"))
    area, crowd, ignore = parse_numbers(record.get(key) or 0 for key in ("area", "iscrowd", "ignore"))
    return DraftBox(
        name, corners, place, difficult=bool(ignore), crowd=bool(crowd), area=area if area > 0 else None
    )
