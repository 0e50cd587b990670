"""Points on the ground whose positions are known, as users write them."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from pipeline.config.section import Section
from pipeline.config.shapes import Coordinate, in_pixels
from pipeline.ground import Ground

MAX_POINTS = 100
Metres = Annotated[float, Field(ge=-1e8, le=1e8)]


class KnownPoint(Section):
    pixel: tuple[Coordinate, Coordinate]
    metres: tuple[Metres, Metres]


class Calibration(Section):
    points: Annotated[list[KnownPoint], Field(max_length=MAX_POINTS)]

    @model_validator(mode="before")
    @classmethod
    def _points_alone(cls, value: Any) -> Any:
        return value if isinstance(value, Mapping | Calibration) else {"points": value}

    @model_validator(mode="after")
    def _fixes_the_ground(self) -> Self:
        self.ground((1, 1))
        return self

    def ground(self, size: tuple[int, int]) -> Ground:
        pixels = in_pixels([point.pixel for point in self.points], size)
        return Ground.through(pixels, [point.metres for point in self.points])
