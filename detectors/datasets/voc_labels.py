"""One Pascal VOC annotation file."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from detectors.datasets.drafts import Corners, DraftBox, clean_name, parse_numbers, polygon_corners
from detectors.datasets.files import MAX_LABEL_MEGABYTES
from detectors.datasets.problems import DatasetError, Problem, refuse


@dataclass
class Annotation:
    filename: str = ""
    size: tuple[float, float] | None = None
    boxes: list[DraftBox] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def read_annotation(path: Path) -> Annotation | None:
    """The file's content, or None if it is XML of another kind."""
    try:
        root = _parse(path)
    except DatasetError as error:
        return Annotation(problems=error.problems)
    if root.tag != "annotation":
        return None
    annotation = Annotation(_text(root, "filename"))
    # Only direct children: a person's <part> elements hold boxes of their own.
    for element in root:
        line = int(element.attrib["line"])
        try:
            if element.tag == "size":
                width, height = parse_numbers(_text(element, side) or 0 for side in ("width", "height"))
                annotation.size = (width, height)
            elif element.tag == "object":
                if not (name := clean_name(_text(element, "name"))):
                    raise ValueError("the object has no <name>; add its class")
                difficult = _text(element, "difficult").lower() in ("1", "1.0", "true", "yes")
                annotation.boxes.append(DraftBox(name, _corners(element), line, difficult))
        except ValueError as error:
            annotation.problems.append(Problem(path, str(error), line))
    return annotation


def _parse(path: Path) -> Element:
    """The tree, with tags in lower case and each element's line number as its only attribute."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler = lambda tag, _: builder.start(
        tag.lower(), {"line": str(parser.CurrentLineNumber)}
    )
    parser.EndElementHandler = lambda tag: builder.end(tag.lower())
    parser.CharacterDataHandler = builder.data
    try:
        if path.stat().st_size > MAX_LABEL_MEGABYTES * 1e6:
            raise refuse(path, f"over {MAX_LABEL_MEGABYTES} MB is too large for one picture; remove it")
        parser.Parse(path.read_bytes(), True)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        raise refuse(
            path, f"not valid XML ({cause}); correct it and save it as UTF-8", error.lineno
        ) from None
    except (OSError, ValueError, LookupError) as error:
        raise refuse(path, f"cannot be read ({error}); save it again as UTF-8") from None
    return builder.close()


def _text(element: Element, tag: str) -> str:
    return (element.findtext(tag) or "").strip()


def _corners(element: Element) -> Corners:
    if (box := element.find("bndbox")) is not None:
        sides = {side: _text(box, side) for side in ("xmin", "ymin", "xmax", "ymax")}
        if missing := [side for side, text in sides.items() if not text]:
            raise ValueError(f"the box has no <{missing[0]}>; add it")
        x1, y1, x2, y2 = parse_numbers(sides.values())
        return x1, y1, x2, y2
    if (polygon := element.find("polygon")) is not None:
        return polygon_corners(parse_numbers(e.text for e in polygon.iter() if e.tag[0] in "xy"))
    raise ValueError("the object has neither <bndbox> nor <polygon>; add one")
