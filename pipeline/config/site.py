"""Machine activity and site safety, as users write them. docs/sites.md describes each key."""

from typing import Annotated

from pydantic import Field

from pipeline.config.hours import Hours
from pipeline.config.road import Feature
from pipeline.config.section import Names

SAFETY_TYPES = ("proximity", "intrusion", "after_hours")


class ActivitySettings(Feature):
    idle_after_s: Annotated[float, Field(ge=3, le=600)] = 4.0
    """Shorter pauses are part of the work."""
    shortest_visit_s: Annotated[float, Field(ge=0, le=3600)] = 5.0


class SafetySettings(Feature):
    proximity: bool = True
    distance_m: Annotated[float, Field(gt=0, le=100)] = 3.0
    person_height_m: Annotated[float, Field(ge=1, le=2.5)] = 1.75
    people: Names | None = None
    working_hours: Hours | None = None
    snapshots: bool = True
    clips: bool = True
