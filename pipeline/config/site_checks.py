"""Refusing site settings that could never report what they ask for."""

from pipeline.config.settings import SourceSettings
from pipeline.errors import UsageError


def check_site(source: SourceSettings) -> None:
    """`source` has the run's settings and the model's classes filled in."""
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
