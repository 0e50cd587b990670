"""A source's shapes as the page exchanges them. Nothing here can name a source, a model or a path."""

import hashlib
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from pipeline.config.calibration import MAX_POINTS, Metres
from pipeline.config.section import Name
from pipeline.config.settings import MAX_SHAPES, SHAPE_KINDS, SourceSettings
from pipeline.config.shapes import MAX_CORNERS, Coordinate, in_pixels

Kind = Literal["lines", "zones", "masks", "carriageways"]
Point = tuple[Coordinate, Coordinate]
Size = tuple[int, int]
_Directions = dict[Literal["down", "up", "left", "right"], Name]
_MOST_KEYS = 20


def _with_few_keys(value: object) -> object:
    if isinstance(value, dict) and len(value) > _MOST_KEYS:
        raise ValueError("there are too many keys")
    return value


class _Strict(BaseModel):
    """Checks stop early: each mistake takes a kilobyte to describe, and a request has room for a million."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
    _few_keys = model_validator(mode="before")(_with_few_keys)


class DrawnShape(_Strict):
    kind: Kind
    name: Name
    was: Name | None = Field(None, description="The name that it was read under. Its other keys follow it.")
    points: Annotated[list[Point], Field(fail_fast=True, max_length=MAX_CORNERS, description="In pixels.")]
    directions: Annotated[_Directions, BeforeValidator(_with_few_keys)] = {}
    classes: Annotated[list[Name], Field(fail_fast=True, max_length=1000), AfterValidator(sorted)] = []
    dwell_s: float | None = None


class DrawnPoint(_Strict):
    pixel: Point
    metres: tuple[Metres, Metres]


DrawnPoints = Annotated[list[DrawnPoint], Field(fail_fast=True, max_length=MAX_POINTS)]


class Drawing(_Strict):
    version: str = Field(description="As it was read. The save is refused if the shapes have changed since.")
    shapes: Annotated[list[DrawnShape], Field(fail_fast=True, max_length=len(SHAPE_KINDS) * MAX_SHAPES)]
    calibration: DrawnPoints = []
    shared: bool = Field(False, description="Whether new shapes, and changes to shared ones, are for all.")

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        seen = set()
        for shape in self.shapes:
            if (shape.kind, shape.name) in seen:
                raise ValueError(f"two {shape.kind} are called {shape.name!r}. Rename one")
            seen.add((shape.kind, shape.name))
        return self

    @classmethod
    def of(cls, settings: SourceSettings, size: Size) -> "Drawing":
        shapes = [
            DrawnShape.model_validate(
                {"kind": kind, "name": name, "was": name, "points": _rounded(shape.pixels(size))}
                | shape.model_dump(include={"directions", "classes", "dwell_s"}, exclude_none=True)
            )
            for kind in SHAPE_KINDS
            for name, shape in getattr(settings, kind).items()
        ]
        known = settings.calibration.points if settings.calibration else []
        pixels = _rounded(in_pixels([point.pixel for point in known], size))
        points = [
            DrawnPoint(pixel=pixel, metres=point.metres) for pixel, point in zip(pixels, known, strict=True)
        ]
        drawing = cls(version="", shapes=shapes, calibration=points, shared=False)
        drawing.version = hashlib.sha256(drawing.model_dump_json().encode()).hexdigest()[:16]
        return drawing


def _rounded(points: tuple[tuple[float, float], ...]) -> list[Point]:
    return [(round(x, 2), round(y, 2)) for x, y in points]
