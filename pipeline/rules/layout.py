"""From a source's settings to its rules and outlines, once its picture size is known."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

from pipeline.config.settings import SourceSettings
from pipeline.config.shapes import Line, Outline
from pipeline.errors import SourceError
from pipeline.rules.lines import LineRule, natural_directions
from pipeline.rules.protocol import Rule
from pipeline.rules.road.build import road_rules
from pipeline.rules.site.build import site_rule
from pipeline.rules.tracks import TrackRule
from pipeline.rules.zones import ZoneRule
from sinks.result import Shape, ShapeKind

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Layout:
    rules: list[Rule]
    shapes: tuple[Shape, ...]
    directions: dict[str, tuple[str, ...]]
    """Each line's direction names."""


def lay_out(source: str, settings: SourceSettings, size: tuple[int, int]) -> Layout:
    def shapes(kind: ShapeKind, outlines: Mapping[str, Outline]) -> list[Shape]:
        for name in (name for name, outline in outlines.items() if outline.mixes_units):
            log.warning(
                "%s: %s %r mixes fractions with pixels, so it lies along the picture's edge. "
                "Give all of its numbers between 0 and 1, or all in pixels.",
                source, kind, name,
            )  # fmt: skip
        return [Shape(kind, name, outline.pixels(size)) for name, outline in outlines.items()]

    lines, zones = shapes("line", settings.lines), shapes("zone", settings.zones)
    outlines = (
        *shapes("mask", settings.masks),
        *shapes("carriageway", settings.carriageways),
        *zones,
        *lines,
    )
    for shape in outlines:
        xs, ys = zip(*shape.points, strict=True)
        if min(xs) > size[0] or min(ys) > size[1] or max(xs) < 0 or max(ys) < 0:
            log.warning(
                "%s: %s %r lies outside the %dx%d picture. Give it in these pixels, or as fractions.",
                source, shape.kind, shape.name, *size,
            )  # fmt: skip

    line_rules = [_line_rule(shape, settings.lines[shape.name]) for shape in lines]
    zone_rules = [
        ZoneRule(shape.name, shape.points, zone.dwell_s, zone.classes)
        for shape, zone in zip(zones, settings.zones.values(), strict=True)
    ]
    site = site_rule(source, settings, size)
    rules = [*road_rules(settings, line_rules, size), *zone_rules, *([site] if site else []), TrackRule()]
    return Layout(rules, outlines, {rule.name: rule.directions for rule in line_rules})


def _line_rule(shape: Shape, line: Line) -> LineRule:
    natural = natural_directions(shape.points)
    if unused := line.directions.keys() - set(natural):
        raise SourceError(
            f"line {shape.name!r} counts {' and '.join(natural)} in this picture, so "
            f"{min(unused)!r} cannot be renamed. Fix its 'directions'."
        )
    return LineRule(
        shape.name, shape.points, {str(way): name for way, name in line.directions.items()}, line.classes
    )
