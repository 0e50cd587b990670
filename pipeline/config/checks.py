"""Refusing settings that could never report what they ask for.

Each check takes a source with the run's settings and the model's classes filled in.
"""

from pipeline.config.settings import SourceSettings
from pipeline.errors import UsageError


def check_road(source: SourceSettings, name: str) -> None:
    if problem := _road_problem(source):
        raise UsageError(f"{name}: {problem}")


def _road_problem(source: SourceSettings) -> str | None:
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


def check_site(source: SourceSettings) -> None:
    safety, closed = source.safety, [name for name, zone in source.zones.items() if zone.forbidden]
    if closed and not safety:
        raise UsageError(f"zones.{closed[0]} forbids classes, but 'safety' is off. Add 'safety: true'.")
    machines = [name for name in source.machines or () if not source.classes or name in source.classes]
    if source.activity and not machines:
        raise UsageError(
            "'activity' needs machines, and no class such as excavator or truck is tracked. "
            "Use the model 'site', name the model's own in 'machines', or set 'activity: false'."
        )
    if not safety:
        return
    if both := set(machines) & set(safety.people or ()):
        raise UsageError(f"{min(both)!r} is both a machine and a person. Take it out of 'machines'.")
    if safety.proximity and not (machines and safety.people):
        missing, key = ("person", "safety.people") if machines else ("machine", "machines")
        raise UsageError(
            f"'proximity' needs people and machines, and no {missing} is tracked. "
            f"Add the class to 'classes' or {key!r}, or set 'safety.proximity: false'."
        )
