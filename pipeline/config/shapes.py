"""Lines, zones and masks, as users write them."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from pipeline.config.hours import Hours
from pipeline.config.section import Name, Names, Section

MAX_CORNERS = 1000
Coordinate = Annotated[float, Field(ge=-100_000, le=100_000)]


def are_fractions(points: Sequence[tuple[float, float]]) -> bool:
    return all(0 <= x <= 1 and 0 <= y <= 1 for x, y in points)


def in_pixels(
    points: Sequence[tuple[float, float]], size: tuple[int, int]
) -> tuple[tuple[float, float], ...]:
    width, height = size if are_fractions(points) else (1, 1)
    return tuple((x * width, y * height) for x, y in points)


class Outline(Section):
    points: Annotated[list[tuple[Coordinate, Coordinate]], Field(max_length=MAX_CORNERS)]

    @model_validator(mode="before")
    @classmethod
    def _points_alone(cls, value: Any) -> Any:
        return value if isinstance(value, Mapping | Outline) else {"points": value}

    @field_validator("points", mode="before")
    @classmethod
    def _pairs(cls, value: Any) -> Any:
        """Points may be pairs, a flat list of numbers, or text."""
        if isinstance(value, str):
            value = re.findall(r"[^\s,;()\[\]]+", value)
        if hasattr(value, "tolist"):
            value = value.tolist()
        if not isinstance(value, list | tuple) or any(isinstance(item, list | tuple) for item in value):
            return value
        if len(value) % 2:
            raise ValueError(
                f"{len(value)} numbers do not make X,Y pairs. Add or remove one"
                if len(value) > 1
                else "one number is no shape. Write X,Y pairs with commas and no spaces, such as 0,0.5,1,0.5"
            )
        return list(zip(value[::2], value[1::2], strict=True))

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        x, y = self.points[0] if self.points else (0, 0)
        offsets = [(px - x, py - y) for px, py in self.points if (px, py) != (x, y)]
        if not any(ox * offsets[0][1] != oy * offsets[0][0] for ox, oy in offsets):
            raise ValueError("an area needs three or more X,Y corners that are not in a row")
        return self

    @property
    def mixes_units(self) -> bool:
        """Whether it counts as pixels, though its Xs or its Ys were plainly meant as fractions."""
        return not are_fractions(self.points) and any(
            max(map(abs, values)) < 2 and any(value % 1 for value in values)
            for values in zip(*self.points, strict=True)
        )

    def pixels(self, size: tuple[int, int]) -> tuple[tuple[float, float], ...]:
        return in_pixels(self.points, size)


class Line(Outline):
    directions: dict[Literal["down", "up", "left", "right"], Name] = Field(default_factory=dict)
    classes: Names | None = None

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if len(self.points) != 2 or self.points[0] == self.points[1]:
            raise ValueError("a line needs two different ends, X1,Y1,X2,Y2")
        for pair in (("down", "up"), ("left", "right")):
            if len({self.directions.get(direction, direction) for direction in pair}) == 1:
                raise ValueError("the two directions need different names")
        return self


class Zone(Outline):
    dwell_s: Annotated[float, Field(gt=0)] = 10.0
    classes: Names | None = None
    forbidden: Names | None = None
    """The classes that raise an `intrusion` here."""
    hours: Hours | None = None
    """When they do. By default, always."""

    @model_validator(mode="after")
    def _hours_have_a_use(self) -> Self:
        if self.hours and not self.forbidden:
            raise ValueError(
                "'hours' says when the zone is closed. Add 'forbidden', with the classes to keep out"
            )
        return self
