"""Incidents, carriageways and traffic figures, as users write them. docs/roads.md describes each key."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, field_validator, model_validator

from pipeline.config.section import Names, Section
from pipeline.config.shapes import Coordinate, Outline
from pipeline.errors import nearest_name

IncidentType = Literal["stopped", "wrong_way", "congestion", "pedestrian", "speeding"]
INCIDENT_TYPES: tuple[str, ...] = get_args(IncidentType)
_HEADINGS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0), "any": (0, 0)}
SpeedLimit = Annotated[float, Field(gt=0, le=500)]


class Feature(Section):
    """Off unless given. `true` turns it on as it comes, and `false` turns it off for one source."""

    enabled: bool = True

    @model_validator(mode="before")
    @classmethod
    def _switch_alone(cls, value: Any) -> Any:
        return value if isinstance(value, Mapping | Feature) else {"enabled": value}

    def over(self, run: Self | None) -> Self:
        """These settings, with the run's filling the gaps."""
        given = {key: getattr(self, key) for key in {*self.model_fields_set, "enabled"}}
        return run.model_copy(update=given) if run else self


class IncidentSettings(Feature):
    types: Names | None = None
    """By default, all that the classes and the calibration allow."""
    stopped_s: Annotated[float, Field(ge=2, le=3600)] = 10.0
    congestion_s: Annotated[float, Field(ge=2, le=3600)] = 15.0
    congestion_vehicles: Annotated[int, Field(ge=2, le=1000)] = 6
    speed_limit_kmh: SpeedLimit | None = None
    vehicles: Names | None = None
    people: Names | None = None
    snapshots: bool = True

    @field_validator("types")
    @classmethod
    def _known(cls, types: list[str] | None) -> list[str] | None:
        for name in types or ():
            if name not in INCIDENT_TYPES:
                hint = nearest_name(name, INCIDENT_TYPES) or f" Choose from {', '.join(INCIDENT_TYPES)}"
                raise ValueError(f"there is no incident {name!r}.{hint}")
        return types and sorted(set(types))


class TrafficSettings(Feature):
    interval_s: Annotated[float, Field(ge=1, le=86_400)] = 60.0


class Carriageway(Outline):
    direction: tuple[Coordinate, Coordinate] | None = None
    """The way that traffic goes, in pixels right and down. Zero allows any way, and None learns it."""
    speed_limit_kmh: SpeedLimit | None = None

    @field_validator("direction", mode="before")
    @classmethod
    def _named(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        words = value.lower().replace("_", "-").split("-")
        if all(word in _HEADINGS for word in words):
            heading = tuple(map(sum, zip(*(_HEADINGS[word] for word in words), strict=True)))
            if any(heading) or words == ["any"]:
                return heading
        raise ValueError(
            f"{value!r} is not a direction. Write up, down, left, right, a pair such as up-left, any, "
            "or a step in pixels such as [30, -100]"
        )
