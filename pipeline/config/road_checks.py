"""Refusing road settings that could never report what they ask for."""

from pipeline.config.settings import SourceSettings
from pipeline.errors import UsageError


def check_road(source: SourceSettings, name: str) -> None:
    """`source` has the run's settings and the model's classes filled in."""
    if problem := _problem(source):
        raise UsageError(f"{name}: {problem}")


def _problem(source: SourceSettings) -> str | None:
    if source.traffic and not source.lines:
        return "traffic figures are measured at lines, and there is none. Add one, or set 'traffic: false'."
    if not (incidents := source.incidents):
        return None
    asked = incidents.types or ()
    limited = incidents.speed_limit_kmh or any(way.speed_limit_kmh for way in source.carriageways.values())
    if not incidents.vehicles:
        return (
            "incidents need vehicles, and no class such as car or truck is tracked. "
            "Name the model's own in 'incidents.vehicles', or set 'incidents: false'."
        )
    if "pedestrian" in asked and not incidents.people:
        return "no person is tracked for 'pedestrian'. Add the class to 'classes' or 'incidents.people'."
    if "speeding" in asked and not limited:
        return "'speeding' has no limit. Add 'incidents.speed_limit_kmh'."
    if limited and not source.calibration and (not asked or "speeding" in asked):
        return (
            "a speed limit needs calibrated ground. Add 'calibration', or remove the limit from this source."
        )
    return None
