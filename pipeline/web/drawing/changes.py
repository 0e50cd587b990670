"""From what was drawn to the config's data, touching only what differs."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import Any

from pipeline.config.entries import OFF
from pipeline.config.settings import SHAPE_KINDS, SourceSettings
from pipeline.config.shapes import Zone, are_fractions
from pipeline.config.yaml_text import as_text
from pipeline.errors import UsageError
from pipeline.web.drawing.shapes import Drawing, DrawnShape, Point, Size

Data = dict[str, Any]
Changed = dict[str, tuple[str | None, Any]]
"""By name: the name that a shape had, and its data."""
_DEFAULT_DWELL_S = Zone.model_fields["dwell_s"].default


def make_changes(
    common: Data, own: Data, settings: SourceSettings, drawn: Drawing, size: Size, alone: bool
) -> None:
    """`common` is the config's top level and `own` the source's entry, which together give `settings`.

    A source that is `alone` in its config changes common shapes where they stand.
    """
    before = Drawing.of(settings, size)
    for kind in SHAPE_KINDS:
        old = {shape.name: shape for shape in before.shapes if shape.kind == kind}
        new = [shape for shape in drawn.shapes if shape.kind == kind]
        shared, mine = common.get(kind, {}), own.get(kind, {})
        written = deepcopy(shared | mine)
        changed: Changed = {}
        for shape in new:
            was = old.get(shape.was or shape.name)
            if was is None or shape.model_copy(update={"was": was.name}) != was:
                fractions = was is None or are_fractions(getattr(settings, kind)[was.name].points)
                data = _shape_data(written.get(was.name) if was else None, was, shape, size, fractions)
                changed[shape.name] = (was.name if was else None), data
        gone = old.keys() - {shape.name for shape in new}
        shared, mine = _placed(shared, mine, changed, gone, drawn.shared, alone)
        _set(common, kind, shared)
        _set(own, kind, mine)
    if drawn.calibration != before.calibration:
        known = settings.calibration.points if settings.calibration else []
        pixels = _points([p.pixel for p in drawn.calibration], size, are_fractions([p.pixel for p in known]))
        points = [
            {"pixel": pixel, "metres": p.metres} for pixel, p in zip(pixels, drawn.calibration, strict=True)
        ]
        in_common = drawn.shared or (alone and "calibration" in common)
        scope = common if in_common and "calibration" not in own else own
        _set(
            scope,
            "calibration",
            as_text(points) or (OFF if scope is own and "calibration" in common else None),
        )


def _placed(
    shared: Data, mine: Data, changed: Changed, gone: set[str], for_all: bool, alone: bool
) -> tuple[Data, Data]:
    """A source's own shapes stay its own. Unless `for_all`, the others keep the shared ones as they are."""
    to_all = {
        name: (was, data)
        for name, (was, data) in changed.items()
        if name not in mine and was not in mine and (for_all or (alone and was in shared))
    }
    if for_all or alone:
        shared = _updated(shared, to_all, gone if alone else gone - mine.keys())
    mine = _updated(mine, {name: change for name, change in changed.items() if name not in to_all}, gone)
    return shared, mine | dict.fromkeys(sorted(gone & shared.keys()), OFF)


def _updated(shapes: Data, changed: Changed, gone: set[str]) -> Data:
    """A renamed shape keeps its place."""
    renamed = {was: name for name, (was, _) in changed.items() if was in gone}
    kept = {
        renamed.get(name, name): data for name, data in shapes.items() if name in renamed or name not in gone
    }
    return kept | {name: data for name, (_, data) in changed.items()}


def _shape_data(written: Any, was: DrawnShape | None, shape: DrawnShape, size: Size, fractions: bool) -> Any:
    for text in set(_texts(shape)) - set(_texts(was) if was else ()):
        if "${" in text:
            raise UsageError(
                f"{text!r} has ${{, which in a config stands for a variable. Choose another name."
            )
    data = dict(written) if isinstance(written, dict) else {"points": written}
    if was is None or shape.points != was.points:
        data["points"] = as_text(_points(shape.points, size, fractions))
    for key in ("directions", "classes", "dwell_s"):
        value = getattr(shape, key)
        if was is None or value != getattr(was, key):
            _set(data, key, None if value in (None, _DEFAULT_DWELL_S) else as_text(value))
    return data if isinstance(written, dict) or len(data) > 1 else data["points"]


def _texts(shape: DrawnShape) -> Iterator[str]:
    yield from (shape.name, *shape.directions.values(), *shape.classes)


def _points(points: Sequence[Point], size: Size, fractions: bool) -> list[list[float]]:
    """Fractions, where they can be, outlive a change of the camera's resolution."""
    shares = [(round(x / size[0], 4), round(y / size[1], 4)) for x, y in points]
    if fractions and are_fractions(shares):
        return [[x, y] for x, y in shares]
    return [[round(x, 1), round(y, 1)] for x, y in points]


def _set(data: Data, key: str, value: Any) -> None:
    if value:
        data[key] = value
    elif data.get(key):
        del data[key]
